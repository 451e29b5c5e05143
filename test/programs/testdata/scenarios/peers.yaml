apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: peers
description: One program reaches another through a Service.
extends: pods.yaml
programs:
  operator: {args: ["--notify=http://peer.shop"]}
  peer: {dir: ../peer, image: peer}
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}}
  - at: 3m
    apply:
      - {apiVersion: v1, kind: Service, metadata: {name: peer, namespace: shop}, spec: {selector: {app: peer}, ports: [{port: 80, targetPort: 9000}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: far, namespace: shop, labels: {app: peer}}, spec: {containers: [{name: peer, image: peer}]}}
measures:
  answered: {count: {kind: Secret, selector: answer=far}}
expect:
  reached: answered == 1 && errors > 0
