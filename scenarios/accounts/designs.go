package accounts

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/accounts"
	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// designs returns the flawed designs. Each replaces one small part of the real controller.
func designs(settings accounts.Settings) map[string]func(*accounts.Parts) {
	return map[string]func(*accounts.Parts){
		"count-unclaimed":   func(p *accounts.Parts) { p.Rules = statelessIs{p.Rules, accounts.Available} },
		"replace-unbounded": func(p *accounts.Parts) { p.Rules = statelessIs{p.Rules, accounts.Absent} },
		"no-gap":            func(p *accounts.Parts) { p.Rules = unpaced{p.Rules} },
		// With a creationGap the pool still asks to be called again after it, but never checks.
		"requeue-only": func(p *accounts.Parts) { p.Rules = unpaced{p.Rules} },
		"fall-through": func(p *accounts.Parts) { p.Rules = fallThrough{p.Rules, settings.FedRAMP} },
		"no-intent":    func(p *accounts.Parts) { p.Client = noIntent{p.Client} },
	}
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

func (unpaced) NextCreation(*v1alpha1.AccountPool, []*v1alpha1.Account) time.Time { return time.Time{} }

// fallThrough, in exempting FedRAMP from failing, exempts it from waiting too.
type fallThrough struct {
	accounts.Rules
	fedRAMP bool
}

func (r fallThrough) MayProvision(room bool) bool { return room || r.fedRAMP }

// noIntent stores nothing of a creation until AWS has named the request. It
// still checks that its copy is fresh, so that only a fault shows the flaw.
type noIntent struct{ client.Client }

func (c noIntent) Status() client.SubResourceWriter { return noIntentStatus{c.Client.Status()} }

type noIntentStatus struct{ client.SubResourceWriter }

func (w noIntentStatus) Update(ctx context.Context, object client.Object, opts ...client.SubResourceUpdateOption) error {
	if a, ok := object.(*v1alpha1.Account); ok && a.Status.State == v1alpha1.AccountCreating && a.Status.Creation.RequestID == "" {
		opts = append(opts, client.DryRunAll)
	}
	return w.SubResourceWriter.Update(ctx, object, opts...)
}
