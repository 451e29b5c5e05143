# Each section stands alone, given the params n and wait.
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: every-key
description: >
  Größe, размер, 大きさ:	each key of the format, once.
system: widgets
start: 2026-03-01T12:00:00+01:00
duration: 1d 2h
seed: 3
params: {n: 2, wait: 1m}

config: {workers: "${n}", poll: "${wait}", zones: {a: {rate: 1.5}}}
env: {MODE: fast, COST: "$${n}"}

cluster:
  latency: 5ms
  watchLag: {median: 2ms, p99: "${wait}"}
  replicas: ${n}
  actors: {scheduler: false, kubelet: {start: 1.5s}}
  rbac:
    enforceOwnerReferences: true
    deny:
      - {kind: Widget, subresource: status, verbs: [patch]}
      - {apiGroups: [""], resources: [pods/eviction], verbs: write}

services:
  cloud: {rateLimit: {perSecond: 5, burst: 10}, operations: {Create: {latency: 1s}}, settings: {quota: 3}}
  dns:
    hosts: [dns.example.com]
    replies: [{method: GET, path: /zones/*, operation: Lookup, status: 200, headers: {ETag: a}, body: {ok: true}}]

timeline:
  - at: 0
    repeat: {count: "${n}", every: 1s}
    apply:
      - &widget
        apiVersion: example.com/v1
        kind: Widget
        metadata: {name: "w-${i}", annotations: {note: "名前\tü"}}
        spec:
          size: ${i}
          wait: |
            two
            lines
      - {<<: *widget, metadata: {name: "x-${i}"}}
      - file: one.yaml
  - {at: 1m, patch: {kind: Widget, name: w-0, subresource: status, merge: {status: {phase: null}}}}
  - {at: 2m, delete: {kind: Widget, namespace: default, selector: {a: b}, propagation: Orphan}, optional: true}
  - {at: 3m, set: {service: cloud, settings: {quota: 4}}}
  - {when: errors > 0, restart: {down: "${wait}", graceful: true}}
  - {at: 4m, fault: {service: dns, operation: Lookup, path: /zones/a, error: 503, latency: 1s, for: 10m, probability: 0.5}}
  - {at: 5m, fault: {verb: [create], kind: Pod, namespace: a, name: b, subresource: "", crash: after, down: 5s, times: 1, skip: 2}}
  - {at: 6m, fault: {lostReply: true}}
  - {at: 7m, fault: {watchLag: 1s, dropWatch: true}}

reactions:
  - when: {kind: Widget, selector: a=b, where: has(self.spec)}
    after: {median: 1s, p99: 5s}
    patch: {kind: Widget, namespace: "${self.metadata.namespace}", name: "${self.metadata.name}", merge: {spec: {size: 1}}}

measures:
  widgets: {count: {kind: Widget, by: self.metadata.namespace}}
  size: {sum: {kind: Widget, of: self.spec.size}}
  made: {created: {kind: Pod}}
  grown: {changed: {kind: Widget, where: self.spec.size > old.spec.size}}
  gone: {deleted: {kind: Deployment.apps}}
  waits: {wait: {kind: Widget, until: has(self.status)}}
  refused: {calls: {service: cloud, operation: [Create], status: 429}}
  quota: {state: {service: cloud, key: quota}}
  depth: {metric: {name: workqueue_depth, labels: {name: widget}}}
show: [size]

converged: {when: "errors == ${n}", ignoreBlips: 5s, recoveryFrom: 1m}
invariants: {always: true}
expect: {quick: "convergence < wait"}
findings: {hot-loop: fail, fight: allow}
variants:
  - {name: flawed, description: Slower., params: {n: 3}, expect: {quick: null}, fails: [converged, hot-loop]}
