package kernel_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
)

func TestOrder(t *testing.T) {
	golden.Transcript(t, "testdata/order.txt", func(t *testing.T, input string) string {
		return kerneltest.Script(t, input, func(k *kernel.Kernel, note kerneltest.Note) kerneltest.Verbs {
			var serial kernel.Serial
			await := func(s golden.Step) {
				note("%s begins", s.Word(0))
				k.Await(s.Word(0), func() { time.Sleep(s.Duration("for")) })
				note("%s ends", s.Word(0))
			}
			return kerneltest.Verbs{
				"note":   func(s golden.Step) { note("%s", s.Text) },
				"after":  func(s golden.Step) { k.After(s.Duration("in"), func() { note("%s", s.Word(0)) }) },
				"await":  await,
				"serial": func(s golden.Step) { serial.Do(func() { await(s) }) },
				"post": func(s golden.Step) {
					for key := range strings.FieldsSeq(s.Text) {
						go k.Post(key, func() { note("%s", key) })
					}
				},
				"relay": func(s golden.Step) {
					baton := make(chan string)
					go func() { note("%s", <-baton) }()
					go func() { baton <- s.Text }()
				},
				"settle": func(s golden.Step) {
					left := s.Int("times")
					k.Settle = func() bool {
						if left--; left >= 0 {
							note("settles")
						}
						return left >= 0
					}
				},
				"stop": func(s golden.Step) {
					k.Stop(nil)
					for reason := range strings.FieldsSeq(s.Text) {
						k.StopOn(errors.New(reason))
					}
				},
				"unmodelled": func(s golden.Step) {
					k.Backend = s.Option("backend")
					go func() { _ = k.Unmodelled(s.Word(0)) }() // as a controller that swallows the error
				},
			}
		})
	})
}

func TestManyTasksRunByTimeAndThenAsScheduled(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var ran []int // the second of each, times 1000, plus its number
	err := kerneltest.Play(t, func(k *kernel.Kernel) {
		for i := range 1000 {
			second := random.IntN(20)
			k.After(time.Duration(second)*time.Second, func() {
				if k.Now() == time.Duration(second)*time.Second {
					ran = append(ran, second*1000+i)
				}
			})
		}
	})
	if err != nil || len(ran) != 1000 || !slices.IsSorted(ran) {
		t.Errorf("%d ran on time, in the order %v: %v", len(ran), ran, err)
	}
}

func TestTheOrderOfPostsDoesNotDependOnWhoWasFirst(t *testing.T) {
	random, orders := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	for range 30 {
		order := ""
		err := kerneltest.Play(t, func(k *kernel.Kernel) {
			for _, i := range random.Perm(6) {
				if key, run := fmt.Sprint(i), func() { order += fmt.Sprint(i) }; random.IntN(2) == 0 {
					k.Post(key, run)
				} else {
					k.PostLate(func() string { return key }, run)
				}
			}
		})
		if orders[order] = true; err != nil || len(order) != 6 || len(orders) > 1 {
			t.Fatalf("the orders so far are %v: %v", orders, err)
		}
	}
}

func TestADelayThatOverflowsNeverEnds(t *testing.T) {
	err := kerneltest.Play(t, func(k *kernel.Kernel) {
		k.After(time.Second, func() { k.After(math.MaxInt64, func() { t.Error("it ran at", k.Now()) }) })
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAStoppedRunGoesOnWhereItWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, halt, ran := kernel.New(1, true), errors.New("halt"), false
		defer k.Close()
		time.AfterFunc(time.Minute, func() { k.Stop(halt) })
		k.At(2*time.Minute, func() { ran = true; k.StopOn(nil) })
		if err := k.Run(time.Hour); !errors.Is(err, halt) || ran || k.Now() != time.Minute {
			t.Errorf("it stopped at %s with %v, and the later task ran: %t", k.Now(), err, ran)
		}
		if err := k.Run(time.Hour); err != nil || !ran || k.Now() != time.Hour {
			t.Errorf("it went on to %s with %v, and the later task ran: %t", k.Now(), err, ran)
		}
	})
}

func TestCloseUnwindsATaskThatStillAwaits(t *testing.T) {
	unwound := false
	err := kerneltest.Play(t, func(k *kernel.Kernel) {
		release := make(chan struct{})
		k.OnClose(func() { close(release) })
		defer func() { unwound = true }()
		k.Await("for ever", func() { <-release })
		t.Error("the task went on after the end of the run")
	})
	if err != nil || !unwound {
		t.Errorf("unwound: %t, with %v", unwound, err)
	}
}
