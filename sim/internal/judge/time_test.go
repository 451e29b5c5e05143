package judge

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestTimeAloneFlipsAConditionAtTheExactMoment(t *testing.T) {
	for source, want := range map[string]time.Duration{
		"now >= duration('10m')":                                              10 * time.Minute,
		"duration('10m') < now":                                               10*time.Minute + 1,
		"now == duration('10m')":                                              10 * time.Minute,
		"now > duration('1m') && now < duration('60.001s')":                   time.Minute + 1,
		"duration('10m') - now <= duration('1m')":                             9 * time.Minute,
		"now * 2 + now >= duration('3m')":                                     time.Minute,
		"now / 4 >= duration('1m')":                                           4 * time.Minute,
		"now.getMinutes() % 7 == 3":                                           3 * time.Minute,
		"(duration('10m') - now).getMinutes() < 5":                            5*time.Minute + 1,
		"[1, 2].all(n, now >= n * duration('1m'))":                            2 * time.Minute,
		"(errors > 0 ? duration('0s') : now) != now || now >= duration('1m')": time.Minute,
	} {
		r := begin(t, fmt.Sprintf("timeline: [{when: %q, restart: {}}]\ninvariants: {x: %q}", source, "!("+source+")"))
		var now time.Duration
		for wakes := 0; len(r.Due()) == 0; wakes++ {
			var ok bool
			if now, ok = r.NextWake(now); !ok || wakes > 10 {
				t.Fatalf("%s: no flip after %d wakes", source, wakes)
			}
			r.must(r.Advance(now))
		}
		if _, again := r.NextWake(now); now != want || again {
			t.Errorf("%s: flipped at %v, want %v; wants another wake: %v", source, now, want, again)
		}

		unwoken := begin(t, fmt.Sprintf("invariants: {x: %q}", "!("+source+")"))
		if check := unwoken.finish().Checks[0]; check.Passed || *check.AtSeconds != want.Seconds() {
			t.Errorf("%s, with no Advance: %+v", source, check)
		}
	}
}

func TestAWaitBreaksAnInvariantBetweenEvents(t *testing.T) {
	r := begin(t, `
measures: {start: {wait: {kind: Pod, until: has(self.status.phase)}}}
invariants: {prompt: start <= duration('5m')}`)
	r.put(0, "a", pod{})
	r.put(4*time.Minute, "a", pod{phase: "Running"})
	if at, ok := r.NextWake(r.at); ok {
		t.Errorf("nothing waits, but it wants a wake at %v", at)
	}
	r.put(10*time.Minute, "b", pod{})
	r.put(20*time.Minute, "b", pod{phase: "Running"})
	r.wantFailures("prompt at 900.000000001: it broke: start = 5m0.000000001s (Pod shop/b, still waiting)")
}

func TestNoWakeWhenNothingDependsOnTime(t *testing.T) {
	r := begin(t, `
measures: {start: {wait: {kind: Pod, until: "false"}}}
converged: errors == 0
expect: {x: "start < now"}`)
	r.put(time.Minute, "a", pod{})
	if at, ok := r.NextWake(r.at); ok {
		t.Errorf("it wants a wake at %v", at)
	}
}

// A condition over keys is judged one changed key at a time. It must agree with
// a count from scratch.
func TestConditionsOverKeysAgreeWithAScan(t *testing.T) {
	conditions := map[string]func(running, all map[string]int) bool{
		"all.all(n, running[?n].orValue(0) == all[n])": func(running, all map[string]int) bool { return fmt.Sprint(running) == fmt.Sprint(all) },
		"all.exists(n, !(n in running))":               func(running, all map[string]int) bool { return len(running) < len(all) },
		"all.all(n, count, count < 2) ? true : false":  func(_, all map[string]int) bool { return max(all["x"], all["y"], all["z"]) < 2 },
		"all.all(n, all[n] > size(running))": func(running, all map[string]int) bool {
			for _, n := range all {
				if n <= len(running) {
					return false
				}
			}
			return true
		},
	}
	for source, scan := range conditions {
		rapid.Check(t, func(t *rapid.T) {
			r := begin(t, fmt.Sprintf(`
measures:
  all: {count: {kind: Pod, by: self.spec.nodeName}}
  running: {count: {kind: Pod, by: self.spec.nodeName, where: has(self.status.phase)}}
converged: %q`, source))
			pods := map[string]pod{}
			for range 30 {
				name := rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "name")
				if _, exists := pods[name]; exists && rapid.Bool().Draw(t, "remove") {
					delete(pods, name)
					r.remove(0, name)
				} else {
					pods[name] = pod{
						node:  rapid.SampledFrom([]string{"x", "y", "z"}).Draw(t, "node"),
						phase: rapid.SampledFrom([]string{"", "Running"}).Draw(t, "phase"),
					}
					r.put(0, name, pods[name])
				}
				running, all := map[string]int{}, map[string]int{}
				for _, p := range pods {
					if all[p.node]++; p.phase != "" {
						running[p.node]++
					}
				}
				if got := r.converged.holds; got != scan(running, all) {
					t.Fatalf("%s is %v with running %v of %v", source, got, running, all)
				}
			}
		})
	}
}
