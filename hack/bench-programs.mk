# The speed of programs, behind docs/performance.md. Run these on a quiet machine.

.PHONY: bench-programs
bench-programs: ## Time a program's idle day, a day of CronJobs, explore, a run after an edit, and growth
	go test -vet=off -tags patched -timeout 30m -run '^$$' -bench . -benchtime 1x ./test/programs
	go test -vet=off -tags patched -timeout 30m -run '^$$' -bench . ./internal/lockstep

.PHONY: bench-kueue
bench-kueue: ## Time Kueue under 15,000 Workloads (KUEUE_LOAD='--set cohorts=1' for fewer)
	go test -vet=off -timeout 3h -tags long ./test/kueue -run '^$$' -bench SchedulerLoad -benchtime 1x -load='$(KUEUE_LOAD)'
