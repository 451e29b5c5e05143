apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: timers
description: When a timer fires, its time has passed, as on any real machine.
duration: 4m
programs:
  sleeper: {dir: ../sleeper}
services:
  bell: {hosts: [bell.example.com], replies: [{body: rung}]}
measures:
  passed: {calls: {service: bell}}
expect:
  each-has-passed: passed == 3
  only-just: maxGap(passed) < duration('1m1us')
