apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: account-crash
description: The controller crashes and loses replies around CreateAccount, and again in a rush of claims.
system: accounts
duration: 1h
params: {poolSize: 5, claims: 8}
services:
  aws:
    latency: {median: 120ms, p99: 600ms}

timeline:
  - at: 0s
    apply:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: account-limit, namespace: ctrlsim-system}
        data: {limit: "1000"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: AccountPool
        metadata: {name: main, namespace: accounts}
        spec: {size: "${poolSize}", email: aws@example.com}
  - at: 10s
    fault: {service: aws, operation: CreateAccount, crash: after, down: 10s, times: 1}
  - at: 55s
    fault: {service: aws, operation: CreateAccount, lostReply: true, times: 1}
  - at: 85s
    fault: {service: aws, operation: CreateAccount, crash: before, down: 10s, times: 1}

  # A claim's first write is on its Account, and its second on itself.
  - at: 14m
    fault: {verb: update, kind: Account, subresource: "", crash: after, down: 10s, times: 1}
  - at: 15m5s
    fault: {verb: update, kind: Account, subresource: "", lostReply: true, times: 1}
  - at: 15m5s
    fault: {kind: Account, watchLag: 20s, for: 2m}
  - at: 15m
    repeat: {count: "${claims}", every: 10ms}
    apply:
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: AccountClaim
        metadata: {name: "claim-${i}", namespace: accounts}
        spec: {pool: main}

measures:
  available: {count: {kind: Account, where: "self.?status.?state.orValue('') == 'Ready' && !has(self.spec.claim)"}}
  recorded: {count: {kind: Account, where: "self.?status.?accountID.hasValue()"}}
  bound: {count: {kind: AccountClaim, where: "self.?status.?account.hasValue()"}}
  accountsOf: {count: {kind: Account, where: has(self.spec.claim), by: self.spec.claim.name}}
  claimsOn: {count: {kind: AccountClaim, where: "self.?status.?account.hasValue()", by: self.status.account}}
  added: {created: {kind: Account}}
  awsCreated: {state: {service: aws, key: created}}
  duplicates: {state: {service: aws, key: duplicates}}
  orphans: {state: {service: aws, key: orphans}}
show: [bound, orphans, duplicates]

converged: available == poolSize && bound == claims
invariants:
  no-duplicate: duplicates == 0
  one-account-a-claim: accountsOf.all(claim, accountsOf[claim] <= 1)
  one-claim-an-account: claimsOn.all(account, claimsOn[account] <= 1)
expect:
  no-orphan: orphans == 0 && recorded == awsCreated
  paced: minGap('added') >= duration('30s')

variants:
  - name: no-intent
    config: {design: no-intent}
    fails: [no-duplicate, no-orphan]
