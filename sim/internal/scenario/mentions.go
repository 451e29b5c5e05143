package scenario

import (
	"github.com/ctrlsim/ctrlsim/internal/input"
)

// Mention is a name that chooses among things which exist only during a run.
type Mention struct {
	Name
	Pos input.Pos
	By  MentionedBy
	// Optional says that the scenario vouches for the name.
	Optional bool
}

// Name is the name of a namespace, a label key or a service's operation.
type Name struct {
	Of NameOf
	// Service is for an operation, and Cluster for the others.
	Service, Cluster, Text string
}

// NameOf says what a Name names, in the words of an error.
type NameOf string

// What a Name can name.
const (
	NamespaceName NameOf = "namespace"
	LabelKey      NameOf = "label key"
	OperationName NameOf = "operation"
)

// MentionedBy is the part of a scenario in which a name stands.
type MentionedBy int

// Where a name can stand.
const (
	ByStep MentionedBy = iota
	ByMeasure
	ByService
)

// OptionalNames is the key by which a scenario vouches for the names beside it.
var OptionalNames = Key{"optional", ABool, "Accepts a namespace, label key or operation that never occurs in the run, which is otherwise taken for a typo. The default is `false`."}

// mention notes a name, unless it has yet to be worked out.
func (r *Reader) mention(n *Node, name Name) {
	if !Known(n) || r.running || name.Text == "" || name.Cluster == pendingCluster {
		return
	}
	m := Mention{Name: name, Pos: n.Pos, By: r.by, Optional: r.by != ByStep && r.optional}
	if !r.mentioned[m] {
		r.mentioned[m] = true
		r.plan.Mentions = append(r.plan.Mentions, m)
	}
}
