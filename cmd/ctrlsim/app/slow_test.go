//go:build slow

package app_test

import "testing"

func TestSlowScripts(t *testing.T) { runScripts(t, "testdata/slow") }
