apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: slow-dns
system: widgets
duration: 1h
params: {widgets: 6}
services:
  dns: {latency: 2s}

timeline:
  - at: 0s
    repeat: {count: "${widgets}"}
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "widget-${i}"}}

measures:
  done: {count: {kind: ConfigMap, where: has(self.data)}}
  registrations: {calls: {service: dns, operation: Register}}
  waiting: {wait: {kind: ConfigMap, until: has(self.data)}}
show: [registrations]
converged: done == widgets
invariants:
  no-duplicates: registrations <= widgets
expect:
  soon: convergence < duration('1m')
  paced: minGap('registrations') >= duration('1s')
  median-wait: quantile('waiting', 0.5) < duration('10s')
