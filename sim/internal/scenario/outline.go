package scenario

import (
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// Outline tells which expectations must hold whatever faults are added.
func (p *Plan) Outline() (runopts.Outline, error) {
	o := runopts.Outline{Start: p.Start, Duration: p.Duration, Params: p.Params, Document: p.document, Programs: len(p.Programs)}
	o.Knows = func(kind string) bool {
		_, err := p.Catalog.ByName(kind)
		return err == nil
	}
	for _, s := range p.Timeline {
		o.Steps = append(o.Steps, s.At)
	}
	for _, check := range p.Expect {
		parts, err := expr.Conjuncts(check.Expr.Source, p.Params)
		if err != nil {
			return o, check.Expr.Pos.Errorf("%w", err)
		}
		e := runopts.Expectation{Name: check.Name, Lasting: check.Expr.Source}
		var lasting []string
		for _, part := range parts {
			if reason := p.fragility(part); reason != "" {
				e.Fragile = append(e.Fragile, runopts.Fragile{Source: part.Source, Reason: reason})
			} else {
				lasting = append(lasting, "("+part.Source+")")
			}
		}
		if e.Fragile != nil {
			e.Lasting = strings.Join(lasting, " && ")
		}
		o.Expect = append(o.Expect, e)
	}
	return o, nil
}

// The reasons for which a measure is fragile.
const (
	DependsOnTiming = " depends on timing, and a fault causes delay"
	CountsTries     = " counts tries, and a fault causes more"
)

// fragility says why a controller that is only slower, or tries again, may
// break a condition. It is empty for one about what exists or what happened.
func (p *Plan) fragility(c expr.Conjunct) string {
	if c.Within {
		return "" // it states how much delay is too much
	}
	for _, function := range c.History {
		if function != "peak" {
			return function + "()" + DependsOnTiming
		}
	}
	for _, name := range c.Names {
		switch i := slices.IndexFunc(p.Measures, func(m Measure) bool { return m.Name == name }); {
		case name == expr.Now, name == expr.Convergence, name == expr.Recovery:
			return name + DependsOnTiming
		case name == "reconciles", name == "errors", name == "writes":
			return name + CountsTries
		case i >= 0 && p.Measures[i].Fragile != "":
			return name + p.Measures[i].Fragile
		}
	}
	return ""
}
