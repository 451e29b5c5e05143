// Package speed holds the benchmarks behind docs/performance.md. Each also runs
// small as a test, which checks the work and never the time.
package speed
