package accounts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/accounts"
	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// design names one of the flaws.
type design string

func (d *design) UnmarshalText(text []byte) error {
	if *d = design(text); *d != "" && flaws[*d] == nil {
		var names []string
		for name := range flaws {
			names = append(names, string(name))
		}
		slices.Sort(names)
		return fmt.Errorf("unknown design %q: choose from %s", text, strings.Join(names, ", "))
	}
	return nil
}

// flaws each replace one small part of the real controller.
var flaws = map[design]func(*accounts.Controller){
	"count-unclaimed": func(c *accounts.Controller) {
		c.Settings.LimitTimeout.Duration = 100 * 365 * 24 * time.Hour
		c.Rules = statelessIs{accounts.NewRules(c.Settings), accounts.Available}
	},
	"replace-unbounded": func(c *accounts.Controller) {
		c.Rules = statelessIs{accounts.NewRules(c.Settings), accounts.Absent}
	},
	"no-gap": func(c *accounts.Controller) {
		c.Settings.CreationGap.Duration, c.Settings.CreationMargin.Duration = 0, 0
		c.Rules = unpaced{accounts.NewRules(c.Settings)}
	},
	// The pool still asks to be called again after the gap, but does not check that it was.
	"requeue-only": func(c *accounts.Controller) { c.Rules = unpaced{accounts.NewRules(c.Settings)} },
	"fall-through": func(c *accounts.Controller) {
		c.Rules = fallThrough{accounts.NewRules(c.Settings), c.Settings.FedRAMP}
	},
	"no-intent": func(c *accounts.Controller) { c.Client = noIntent{c.Client} },
}

// statelessIs gives every Account without a state the same standing.
type statelessIs struct {
	accounts.Rules
	standing accounts.Standing
}

func (r statelessIs) Standing(a *v1alpha1.Account, now time.Time) accounts.Standing {
	if a.Status.State == "" {
		return r.standing
	}
	return r.Rules.Standing(a, now)
}

// unpaced lets a pool create an Account whenever it is reconciled.
type unpaced struct{ accounts.Rules }

func (unpaced) NextCreation(*v1alpha1.AccountPool, []v1alpha1.Account) time.Time { return time.Time{} }

// fallThrough, in exempting FedRAMP from failing, exempts it from waiting too.
type fallThrough struct {
	accounts.Rules
	fedRAMP bool
}

func (r fallThrough) MayProvision(room bool) bool { return room || r.fedRAMP }

// noIntent stores nothing of a creation until AWS has named the request.
type noIntent struct{ client.Client }

func (c noIntent) Status() client.SubResourceWriter { return noIntentStatus{c.Client.Status()} }

type noIntentStatus struct{ client.SubResourceWriter }

func (w noIntentStatus) Update(ctx context.Context, object client.Object, opts ...client.SubResourceUpdateOption) error {
	if a, ok := object.(*v1alpha1.Account); ok && a.Status.State == v1alpha1.AccountCreating && a.Status.Creation.RequestID == "" {
		return nil
	}
	return w.SubResourceWriter.Update(ctx, object, opts...)
}
