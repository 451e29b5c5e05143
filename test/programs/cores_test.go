//go:build patched

package programs_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/test/cost"
)

func coresOf(pid string) string {
	status, _ := os.ReadFile("/proc/" + pid + "/status") // it may have ended
	_, rest, _ := strings.Cut(string(status), "Cpus_allowed_list:\t")
	list, _, _ := strings.Cut(rest, "\n")
	return list
}

func TestARunAndItsProgramShareACore(t *testing.T) {
	file := write(t, strings.Replace(copying("hot"), "10m", "10h", 1))
	ctrlsim(t, 0, "validate "+file)
	cmd := command(t, []string{"GOMAXPROCS="}, "run", file)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }()
	self := fmt.Sprint(cmd.Process.Pid)
	eventually(t, "the run and the program are tied to one core", func() bool {
		all := cost.Descendants(self)
		run, program := slices.IndexFunc(all, func(pid string) bool { return cost.Executable(pid) == cost.Executable(self) }), slices.IndexFunc(all, cost.IsProgram)
		if run < 0 || program < 0 {
			return false
		}
		cores := coresOf(all[program])
		return cores != "" && !strings.ContainsAny(cores, ",-") && cores == coresOf(all[run])
	})
	if got, want := coresOf(self), coresOf("self"); got != want {
		t.Errorf("the command itself may use the cores %s, and not %s", got, want)
	}
}
