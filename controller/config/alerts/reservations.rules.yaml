groups:
  - name: ctrlsim-reservations
    rules:
      # Both leave out the labels of the replica that exports the series.
      - alert: HostOverloaded
        expr: max by (host, zone, resource) (ctrlsim_host_shortage) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Host {{ $labels.host }} has been short of {{ $labels.resource }} for 15 minutes.
          description: Evicting empty reservations has not relieved it. Its Overloaded condition gives the amount.
      - alert: HostEvictingOften
        expr: sum by (host, zone) (increase(ctrlsim_reservation_evictions_total[1h])) > 10
        labels:
          severity: warning
        annotations:
          summary: More than 10 reservations were evicted from host {{ $labels.host }} in an hour.
          description: Its capacity may be flapping, or it may hold many small slots.
