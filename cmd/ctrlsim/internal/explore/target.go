package explore

import (
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// target is a set of calls that a fault can choose, and count through. Empty parts choose all.
type target struct {
	program, cluster string
	// service is empty for the API server, and operation is then the verb.
	service, operation             string
	group, kind, subresource, name string
}

func (t target) writes() bool {
	return t.service != "" || t.operation != "get" && t.operation != "list" && t.operation != "watch"
}

// anyName widens the target to every object of its kind.
func (t target) anyName() target {
	t.name = ""
	return t
}

// watch gives the target of the same program's watch of the same kind.
func (t target) watch() target {
	t.operation, t.subresource, t.name = "watch", "", ""
	return t
}

// qualifiedKind names the group too, as a bare kind may fit two.
func qualifiedKind(group, kind string) string {
	if group == "" {
		return kind + ".core"
	}
	return kind + "." + group
}

// keys gives the part of a fault that chooses the target.
func (t target) keys() *yamldoc.Node {
	n := mapping()
	add := func(key, value string, given bool) {
		if given {
			n = with(n, key, scalarOf(value))
		}
	}
	onCalls := t.service == "" && t.operation != "" && t.operation != "watch"
	add("program", t.program, t.program != "")
	add("cluster", t.cluster, t.cluster != "")
	add("service", t.service, t.service != "")
	add("operation", t.operation, t.service != "" && t.operation != "")
	add("verb", t.operation, onCalls)
	add("kind", qualifiedKind(t.group, t.kind), t.kind != "")
	add("subresource", t.subresource, onCalls && t.kind != "")
	add("name", t.name, t.name != "")
	return n
}

func (t target) String() string {
	words := []string{t.service, t.operation, strings.TrimSuffix(t.kind+"/"+t.subresource, "/"), t.name}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ") + trace.InCluster(t.cluster) + t.whose()
}

func (t target) whose() string {
	if t.program == "" {
		return ""
	}
	return " by " + t.program
}
