apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: namespace-deleted
description: A pool's namespace is deleted, and takes no more Events. The accounts that stay open are named in another.
system: accounts
duration: 15m

timeline:
  - at: 0s
    apply:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: account-limit, namespace: ctrlsim-system}
        data: {limit: "100"}
      - apiVersion: ctrlsim.dev/v1alpha1
        kind: AccountPool
        metadata: {name: main, namespace: accounts}
        spec: {size: 2, email: aws@example.com}
  - at: 5m
    delete: {kind: Namespace, name: accounts}

measures:
  namespaces: {count: {kind: Namespace, where: "self.metadata.name == 'accounts'"}}
  named: {count: {kind: Event, namespace: ctrlsim-system, where: "self.reason == 'LeftOpen'"}}

converged: namespaces == 0 && named == 2
