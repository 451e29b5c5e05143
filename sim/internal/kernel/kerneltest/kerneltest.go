// Package kerneltest gives the tests of a run's parts a kernel to run on.
package kerneltest

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
)

// Play runs begin as the first task of a virtual hour, and returns what stopped the kernel.
func Play(t *testing.T, begin func(k *kernel.Kernel)) (err error) {
	t.Helper()
	synctest.Test(t, func(*testing.T) {
		k := kernel.New(1, true)
		defer k.Close()
		k.At(0, func() { begin(k) })
		err = k.Run(time.Hour)
	})
	return err
}
