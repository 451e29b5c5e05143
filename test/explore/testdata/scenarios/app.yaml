# Two Apps are made, one is changed and the other deleted. There is no check.
apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: app
duration: 5m
params: {controller: restart, flawed: false, issuer: "", surplus: Keep, firstStamp: Never}
services:
  cloud: {latency: 50ms, hosts: [cloud.example.com], replies: [{status: 200}]}
timeline:
  - {at: 0s, apply: {file: ../crd.yaml}}
  - at: 30s
    repeat: {count: 2, every: 1s}
    apply:
      apiVersion: flaws.ctrlsim.dev/v1
      kind: App
      metadata: {name: "${['shop', 'blog'][i]}"}
      spec: {level: info, issuer: "${issuer}", surplus: "${surplus}", firstStamp: "${firstStamp}"}
  # A controller that is down for a while never sees the first of these.
  - {at: 60s, patch: {kind: App, name: shop, merge: {spec: {level: warning}}}}
  - {at: 63s, patch: {kind: App, name: shop, merge: {spec: {level: debug}}}}
  - {at: 2m, delete: {kind: App, name: blog}}
