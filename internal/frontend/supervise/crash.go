package supervise

import (
	"regexp"
	"strings"
)

// goCrashCode is how the Go runtime exits after a panic or a fatal error.
const goCrashCode = 2

var (
	crashStart    = regexp.MustCompile(`(?m)^(panic: |fatal error: )|SIG[A-Z]+: .*\nPC=`)
	stackStart    = regexp.MustCompile(`(?m)^goroutine [1-9]\d* .*\]:$`)
	outermostDial = regexp.MustCompile(`(?m)^net\.`)
	createdIn     = regexp.MustCompile(`(?m)^created by .* in goroutine (\d+)$`)
	registers     = regexp.MustCompile(`(?m)^\w+ +0x[0-9a-f]+$\n?`)
	// addresses are the parts of a stack that differ from run to run.
	addresses = regexp.MustCompile(`(?m)( \+0x[0-9a-f]+)?( fp=0x.*)?$| gp=0x\S+ m=\S+( mp=0x\S+)?`)
)

// splitCrash parts a child's output into what the controller printed, and the
// Go runtime's report of a crash, if there is one.
func splitCrash(output string) (printed, report string) {
	starts := crashStart.FindAllStringIndex(output, -1)
	for i := len(starts) - 1; i >= 0; i-- {
		if at := starts[i][0]; stackStart.MatchString(output[at:]) {
			return output[:at], output[at:]
		}
	}
	return output, ""
}

// firstStack cuts a report to its cause and the goroutine that crashed.
func firstStack(report string) string {
	at := stackStart.FindStringIndex(report)[0]
	cause, _, _ := strings.Cut(report[:at], "\n\n")
	stack, _, _ := strings.Cut(report[at:], "\n\n")
	return strings.TrimSpace(cause) + "\n" + tidy(stack)
}

// socketStacks gives the stack that opened a socket, and that of the goroutine
// which started it: an HTTP transport dials apart from its caller.
func socketStacks(report string) string {
	stacks := strings.Split(report[stackStart.FindStringIndex(report)[0]:], "\n\n")
	shown := stacks[0]
	if at := outermostDial.FindAllStringIndex(shown, -1); at != nil {
		shown = shown[at[len(at)-1][0]:]
	}
	if creator := createdIn.FindStringSubmatch(shown); creator != nil && strings.Contains(shown, "net/http.(*Transport)") {
		for _, stack := range stacks {
			if strings.HasPrefix(stack, "goroutine "+creator[1]+" ") {
				shown += "\n\n" + stack
			}
		}
	}
	return tidy(shown)
}

// exitStack gives the stack that called os.Exit, without the frames inside it.
func exitStack(report string) string {
	stack, _, _ := strings.Cut(report[stackStart.FindStringIndex(report)[0]:], "\n\n")
	if at := strings.Index(stack, "\nos.Exit("); at >= 0 {
		stack = stack[at+1:]
	}
	return tidy(stack)
}

func withoutRegisters(report string) string { return tidy(registers.ReplaceAllString(report, "")) }

func tidy(stack string) string { return strings.TrimSpace(addresses.ReplaceAllString(stack, "")) }
