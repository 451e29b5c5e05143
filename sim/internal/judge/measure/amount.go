package measure

import (
	"cmp"
	"math/big"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// amount is an exact number, so that a sum returns to where it was when an
// object comes and goes. Durations are in nanoseconds.
type amount struct {
	whole int64
	// exact, if set, is a value that no int64 holds. It is never modified.
	exact *big.Rat
}

func amountOf(value any) (amount, bool) {
	switch v := value.(type) {
	case int64:
		return amount{whole: v}, true
	case time.Duration:
		return amount{whole: int64(v)}, true
	}
	exact, ok := expr.Exact(value)
	if !ok {
		return amount{}, false
	}
	return fromRat(exact), true
}

func fromRat(r *big.Rat) amount {
	if r.IsInt() && r.Num().IsInt64() {
		return amount{whole: r.Num().Int64()}
	}
	return amount{exact: r}
}

func (a amount) rat() *big.Rat {
	if a.exact != nil {
		return a.exact
	}
	return big.NewRat(a.whole, 1)
}

func (a amount) plus(b amount) amount {
	if sum := a.whole + b.whole; a.exact == nil && b.exact == nil && (sum > a.whole) == (b.whole > 0) {
		return amount{whole: sum}
	}
	return fromRat(new(big.Rat).Add(a.rat(), b.rat()))
}

func (a amount) minus(b amount) amount {
	if rest := a.whole - b.whole; a.exact == nil && b.exact == nil && (rest < a.whole) == (b.whole > 0) {
		return amount{whole: rest}
	}
	return fromRat(new(big.Rat).Sub(a.rat(), b.rat()))
}

func (a amount) cmp(b amount) int {
	if a.exact == nil && b.exact == nil {
		return cmp.Compare(a.whole, b.whole)
	}
	return a.rat().Cmp(b.rat())
}

func (a amount) positive() bool { return a.cmp(amount{}) > 0 }

func (a amount) float() float64 {
	if a.exact == nil {
		return float64(a.whole)
	}
	f, _ := a.exact.Float64()
	return f
}
