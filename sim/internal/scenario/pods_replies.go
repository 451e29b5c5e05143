package scenario

import (
	"cmp"
	"math"
	"regexp"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// PodRequest is a way to ask something of a container, by its key in a rule.
type PodRequest string

// What a container can be asked.
const (
	PodExec PodRequest = "exec"
	PodHTTP PodRequest = "http"
	PodLogs PodRequest = "logs"
)

// PodReply is an entry of a rule's `exec` or `http`, or its `logs`.
type PodReply struct {
	Pos input.Pos
	To  PodRequest
	// Command and Stdin choose commands, and the next three HTTP requests. Zero values match all.
	Command, Stdin Glob
	Port           int32
	Method, Path   string
	// Operation is empty for an HTTP request that goes by its method.
	Operation string
	Becomes   string
	Latency   chance.Delay
	Optional  bool
	// Answer works the reply out for one pod.
	Answer func(self map[string]any) (PodAnswer, error)
}

// PodAnswer is what a container answers. The Body of a command is its standard output.
type PodAnswer struct {
	Reply
	Stderr   string
	ExitCode int
}

// Glob is a pattern in which * stands for any text.
type Glob struct {
	Text     string
	compiled *regexp.Regexp
}

// Matches reports whether all of a text fits. Every text fits the zero Glob.
func (g Glob) Matches(text string) bool { return g.compiled == nil || g.compiled.MatchString(text) }

func glob(n *Node) Glob {
	if n == nil {
		return Glob{}
	}
	text := strings.TrimSpace(strings.Join(texts(n), " "))
	return Glob{text, regexp.MustCompile(`(?s)^\s*` + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(text, "*")), `\*`, ".*") + `\s*$`)}
}

// perPod is a value whose ${...} waits for a pod. Its own shape is in answerShape.
var perPod = &Shape{}

var answerShape = StructOf(
	Key{"stderr", AText, ""}, Key{"exitCode", IntegerIn(0, math.MaxUint8), ""}, Key{"logs", AText, ""},
	Key{"status", IntegerIn(200, 599), ""}, Key{"headers", MapOf(AText), ""}, Key{"body", anything, ""},
)

var (
	podReplyKeys = []Key{
		{"operation", AText, "The name by which measures and faults select the call. The default is `exec`, or the HTTP method."},
		{"latency", ADelay, "How long the reply takes. The default is `0s`."},
		{"becomes", AText, "Puts the pod in this state, which other rules can select with `state`."},
		{"optional", ABool, "Lets the reply go unused without failing the run. The default is `false`."},
	}
	execReplyShape = StructOf(
		Key{"command", OneOrMore(AText), "Selects commands whose words, joined by spaces, match this pattern. A `*` matches any text."},
		Key{"stdin", AText, "Selects commands whose standard input matches this pattern."},
		Key{"stdout", perPod, "The command's standard output. A string is sent as it is, and a map or a list as JSON."},
		Key{"stderr", perPod, "The command's standard error."},
		Key{"exitCode", perPod, "The command's exit code. The default is `0`."},
	).With(podReplyKeys...)
	httpReplyShape = StructOf(
		Key{"port", IntegerIn(1, math.MaxUint16), "Selects requests to this port. Without it, the reply is for the ports that the container declares, or for any port if it declares none."},
		Key{"method", AText, "Selects requests with this HTTP method."},
		Key{"path", AText, "Selects requests whose path matches this pattern. A `*` matches within one path segment."},
		Key{"status", perPod, "The HTTP status code. The default is `200`."},
		Key{"headers", perPod, "The response headers."},
		Key{"body", perPod, "The response body. A string is sent as it is, and a map or a list as JSON."},
	).With(podReplyKeys...)
)

func (r sectionReader) podReplies(rule *Node) (replies []*PodReply) {
	for _, to := range []PodRequest{PodExec, PodHTTP} {
		for _, n := range items(rule.Get(string(to))) {
			reply := &PodReply{
				Pos: n.Pos, To: to, Command: glob(n.Get("command")), Stdin: glob(n.Get("stdin")),
				Port: int32(Integer(n.Get("port"), 0)), Method: strings.ToUpper(r.filter(n, "method")), Path: r.Pattern(n.Get("path")),
				Operation: r.filter(n, "operation"), Becomes: r.filter(n, "becomes"), Latency: *cmp.Or(r.Delay(n.Get("latency")), &chance.Delay{}),
				Optional: Flag(n.Get("optional")), Answer: r.podAnswer(n),
			}
			if to == PodExec {
				reply.Operation = cmp.Or(reply.Operation, string(to))
			}
			replies = append(replies, reply)
		}
	}
	if logs := rule.Get("logs"); logs != nil {
		replies = append(replies, &PodReply{Pos: logs.Pos, To: PodLogs, Operation: string(PodLogs), Answer: r.podAnswer(rule)})
	}
	return replies
}

// podAnswer compiles the keys of n that make up an answer, and checks what it can without a pod.
func (r sectionReader) podAnswer(n *Node) func(self map[string]any) (PodAnswer, error) {
	given := &Node{Pos: n.Pos, Kind: yamldoc.Map}
	for _, e := range entries(n) {
		if e.Key.Text == "stdout" {
			e.Key = &Node{Pos: e.Key.Pos, Kind: yamldoc.Text, Text: "body"}
		}
		if answerShape.member(e.Key.Text) != nil {
			given.Entries = append(given.Entries, e)
		}
	}
	compiled, err := r.params.compiler(expr.Scope{Self: podFields()}).compile(given, answerShape)
	if !r.keep(err) {
		return nil
	}
	fill := func(vars *expr.Vars) (*Node, error) {
		filled, err := compiled.fill(vars)
		if err != nil {
			return nil, err
		}
		return filled, answerShape.check(filled, "a reply", final)
	}
	_, err = fill(nil)
	r.keep(err)
	return func(self map[string]any) (PodAnswer, error) {
		filled, err := fill(&expr.Vars{Self: self})
		if err != nil {
			return PodAnswer{}, err
		}
		run := sectionReader{&Reader{running: true}}
		answer := PodAnswer{Reply: run.reply(filled), Stderr: Text(filled.Get("stderr")), ExitCode: Integer(filled.Get("exitCode"), 0)}
		if logs := filled.Get("logs"); logs != nil {
			answer.Body = []byte(logs.Text)
		}
		return answer, run.err
	}
}
