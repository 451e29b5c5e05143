package network

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// DescribeFault words a fault: "error 503 on dns for 10m".
func DescribeFault(f *scenario.Fault) string {
	words := []string{strings.Join(effectNames(f), " and "), "on", cmp.Or(f.Service, "the API"), strings.Join(f.Operations, "/"), f.Path, strings.Join(f.Verbs, "/")}
	target := trace.Ref{Namespace: f.Namespace, Name: f.Name}
	if f.Kind != nil {
		target.Kind = f.Kind.Kind
	}
	words = append(words, target.String())
	if f.Subresource != nil {
		words = append(words, *f.Subresource)
	}
	if f.Skip > 0 {
		words = append(words, fmt.Sprintf("from call %d", f.Skip+1))
	}
	if f.Times == 1 {
		words = append(words, "once")
	} else if f.Times > 1 {
		words = append(words, fmt.Sprintf("%d times", f.Times))
	}
	if f.For > 0 {
		words = append(words, "for", trace.Clock(f.For))
	}
	if f.Probability < 1 {
		words = append(words, fmt.Sprintf("with probability %v", f.Probability))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func effectNames(f *scenario.Fault) []string {
	var names []string
	if f.Error != 0 {
		names = append(names, fmt.Sprint("error ", f.Error))
	}
	if f.Latency != nil {
		names = append(names, "latency")
	}
	if f.LostReply {
		names = append(names, "lostReply")
	}
	if f.Crash != "" {
		names = append(names, "crash "+f.Crash)
	}
	if f.WatchLag != nil {
		names = append(names, "watchLag")
	}
	if f.DropWatch {
		names = append(names, "dropWatch")
	}
	return names
}
