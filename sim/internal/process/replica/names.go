package replica

import (
	"strings"
	"sync"
	_ "unsafe" // for go:linkname

	"k8s.io/apimachinery/pkg/util/sets"
	_ "sigs.k8s.io/controller-runtime/pkg/controller" // whose variables these are
)

// controller-runtime refuses a second controller of one name in a process, and
// has no way to forget a name. Each replica stands for a process, so each brings
// its own set, and the check and its SkipNameValidation options stay the real ones.
var (
	//go:linkname usedNames sigs.k8s.io/controller-runtime/pkg/controller.usedNames
	usedNames sets.Set[string]
	//go:linkname usedNamesLock sigs.k8s.io/controller-runtime/pkg/controller.nameLock
	usedNamesLock sync.Mutex
)

// useNames makes names the process's set of controller names, and returns the one before.
func useNames(names sets.Set[string]) (before sets.Set[string]) {
	usedNamesLock.Lock()
	defer usedNamesLock.Unlock()
	before, usedNames = usedNames, names
	return before
}

// nameTaken reports whether err is controller-runtime's refusal of a second controller of one name.
func nameTaken(err error) bool {
	return strings.Contains(err.Error(), "Controller names must be unique")
}
