//go:build slow

package sim_test

const repetitions = 100
