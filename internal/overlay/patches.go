package overlay

import (
	"embed"
	"slices"
	"strconv"
	"strings"
)

// releases are the Go releases on which the patches have been tested.
var releases = []string{"go1.26", "go1.27"}

//go:embed added
var added embed.FS

// addedFiles has the code that the edits call: for each new file under
// GOROOT/src, its text's name in the folder added.
var addedFiles = map[string]string{
	"context/ctrlsim.go":               "context",
	"internal/runtime/maps/ctrlsim.go": "maps",
	"net/ctrlsim.go":                   "net",
	"net/http/ctrlsim.go":              "http",
	"os/signal/ctrlsim.go":             "signal",
	"runtime/ctrlsim.go":               "runtime",
	"runtime/ctrlsim_program.go":       "runtime_program",
	"syscall/ctrlsim.go":               "syscall",
}

var patches = slices.Concat(schedulingPatches, chancePatches, networkPatches, programPatches)

var schedulingPatches = []patch{
	{"a bubble knows whether it is a run", []edit{
		after("runtime/synctest.go", "type synctestBubble struct {", "ctrlsim ctrlsimBubble"),
		after("runtime/synctest.go", "lockInit(&bubble.timers.mu, lockRankTimers)", "; ctrlsimEnter(bubble); defer ctrlsimPass(gp, nil)"),
	}},
	{"the clock moves while a goroutine waits for a lock, or for a channel made outside the run", []edit{
		{file: "runtime/synctest.go", anchor: "gp.waitreason.isIdleInSynctest()", text: "ctrlsimIdle(gp)", times: 2},
	}},
	{"a mutex judges starvation by virtual time, or wall time would choose who gets it next", []edit{
		after("runtime/sema.go", "func internal_sync_nanotime() int64 {", "if gp := getg(); ctrlsimOwns(gp) { return gp.bubble.now }"),
	}},
	{"the goroutines of a run take turns, first come first served, after all that are outside it", []edit{
		after("runtime/proc.go", "func runqput(pp *p, gp *g, next bool) {", "if ctrlsimQueue(gp) { return }"),
		before("runtime/proc.go", "if netpollinited() && netpollAnyWaiters() && sched.lastpoll.Load() != 0 && sched.pollingNet",
			"if gp := ctrlsimNext(); gp != nil { return gp, false, false }"),
		after("runtime/proc.go", "func park_m(gp *g) {", "ctrlsimHad := ctrlsimPark(gp)"),
		before("runtime/proc.go", "execute(gp, true) // Schedule it back", "if ctrlsimHad { ctrlsimPass(nil, gp) }"),
		after("runtime/proc.go", "func goexit0(gp *g) {", "ctrlsimPass(gp, nil)"),
		after("runtime/proc.go", "func gosched_m(gp *g) {", "if ctrlsimOwns(gp) && ctrlsimPass(gp, nil) { goyield_m(gp) }"),
		after("runtime/mgc.go", "func GC() {", "if gp := getg(); ctrlsimOwns(gp) { defer ctrlsimRejoin(gp.bubble); gp.bubble = nil }"),
		after("runtime/coro.go", "func coroswitch_m(gp *g) {", "ctrlsimFrom := gp"),
		before("runtime/coro.go", "gogo(&gnext.sched)", "ctrlsimPass(ctrlsimFrom, gnext)"),
	}},
	{"waiting for a child process or a file's lock ends a turn, because it can need other goroutines", []edit{
		after("runtime/sema.go", "func poll_runtime_Semacquire(addr *uint32) {",
			"if CtrlsimInProgram() { semacquire1(addr, false, semaBlockProfile, 0, waitReasonSyncMutexLock); return }; CtrlsimStepAside()"),
		after("os/exec.go", "func (p *Process) Wait() (*ProcessState, error) {", "runtime.CtrlsimStepAside()"),
	}},
	{"neither the clock nor synctest.Wait passes a goroutine that was just woken from outside the run", []edit{
		{file: "runtime/synctest.go", anchor: "next := bubble.timers.wakeTime()\n\t\tif next == 0 {",
			text: "if bubble.ctrlsim.run && (bubble.running > 1 || bubble.waiter != nil) { continue }; $0"},
		{file: "runtime/synctest.go", anchor: "gopark(synctestwait_c, nil, waitReasonSynctestWait, traceBlockSynctest, 0)",
			text: "for $0; ctrlsimWokenEarly(gp.bubble); { $0 }"},
	}},
	{"contexts are canceled oldest first, not in the order of their addresses", []edit{
		after("context/context.go", "type cancelCtx struct {", "ctrlsimOrder uint64"),
		before("context/context.go", "c.Context = parent", "c.ctrlsimNumber()"),
		{file: "context/context.go", anchor: "for child := range c.children {", text: "for _, child := range ctrlsimOldestFirst(c.children) {"},
	}},
}

const seededMath = "if ctrlsim.CtrlsimInRun() { return ctrlsim.CtrlsimMathRand() }"

var chancePatches = []patch{
	{"the seed chooses among the ready cases of a select", []edit{
		after("runtime/select.go", "j := cheaprandn(uint32(norder + 1))", "; if CtrlsimInRun() { j = uint32(ctrlsimDraw(ctrlsimSelect) % uint64(norder+1)) }"),
	}},
	{"the seed orders timers that fire together", []edit{
		after("runtime/time.go", "t.rand = cheaprand()", "; if CtrlsimInRun() { t.rand = uint32(ctrlsimDraw(ctrlsimTimer)) }"),
	}},
	{"the seed and the time give the order of a map", []edit{
		after("runtime/rand.go", "func rand() uint64 {", "if gp := getg(); ctrlsimOwns(gp) { return ctrlsimInstant(gp.bubble) }"),
	}},
	{"a map made before the run has the same layout in every process; outside a run it is still walked from a random start", []edit{
		{file: "runtime/alg.go", anchor: "bootstrapRand()", text: "ctrlsimMix(uint64(i))", times: 2, only: []string{"go1.26"}},
		{file: "internal/runtime/maps/runtime_alg.go", anchor: "bootstrapRand()", text: "(uint64(i+1) * 0x9e3779b97f4a7c15)", times: 2, only: []string{"go1.27"}},
		after("runtime/rand.go", "func maps_rand() uint64 {", "if !CtrlsimInRun() { return ctrlsimMix(0) }"),
		{file: "internal/runtime/maps/table.go", anchor: "Offset = rand()", text: "Offset = ctrlsimMapOffset()", times: 2},
	}},
	{"temporary files keep random names, since runs in other processes share their folder", []edit{
		importRuntime("os/tempfile.go", "os"),
		{file: "os/tempfile.go", anchor: "uint32(runtime_rand())", text: "ctrlsim.CtrlsimRealRand()"},
	}},
	{"math/rand and math/rand/v2 draw from the seed", []edit{
		importRuntime("math/rand/rand.go", "rand"),
		after("math/rand/rand.go", "func (*runtimeSource) Int63() int64 {", "if ctrlsim.CtrlsimInRun() { return int64(ctrlsim.CtrlsimMathRand() >> 1) }"),
		after("math/rand/rand.go", "func (*runtimeSource) Uint64() uint64 {", seededMath),
		importRuntime("math/rand/v2/rand.go", "rand"),
		after("math/rand/v2/rand.go", "func (runtimeSource) Uint64() uint64 {", seededMath),
	}},
	{"crypto/rand, the source of UUIDs and of SDKs' jitter, draws from the seed", []edit{
		importRuntime("crypto/internal/sysrand/rand.go", "sysrand"),
		after("crypto/internal/sysrand/rand.go", "func Read(b []byte) {",
			"if ctrlsim.CtrlsimInRun() { for i := range b { b[i] = byte(ctrlsim.CtrlsimCryptoRand()) }; return }"),
	}},
}

var networkPatches = []patch{
	{"a dial goes to the simulator, before any name is looked up", []edit{
		importRuntime("net/dial.go", "net"),
		after("net/dial.go", "func (d *Dialer) DialContext(ctx context.Context, network, address string) (Conn, error) {",
			"if "+inProgram+" { return CtrlsimNetwork.Dial(ctx, d, network, address) }; if ctrlsim.CtrlsimInRun() { return ctrlsimDial(ctx, network, address) }"),
	}},
	{"a dial that needs a real socket, such as DialUDP, is refused", []edit{
		importRuntime("net/sock_posix.go", "net"),
		before("net/sock_posix.go", "s, err := sysSocket(family, sotype, proto)",
			"if raddr != nil && ctrlsim.CtrlsimInRun() && !"+inProgram+" { return nil, ctrlsimRefuse(ctx, net, raddr.String()) }"),
	}},
	{"a name look-up is refused", []edit{
		refuseLookup("LookupHost(ctx context.Context, host string) (addrs []string, err error)", "host", "nil"),
		refuseLookup("lookupIPAddr(ctx context.Context, network, host string) ([]IPAddr, error)", "host", "nil"),
		refuseLookup("LookupCNAME(ctx context.Context, host string) (string, error)", "host", `""`),
		refuseLookup("LookupSRV(ctx context.Context, service, proto, name string) (string, []*SRV, error)", "name", `"", nil`),
		refuseLookup("LookupMX(ctx context.Context, name string) ([]*MX, error)", "name", "nil"),
		refuseLookup("LookupNS(ctx context.Context, name string) ([]*NS, error)", "name", "nil"),
		refuseLookup("LookupTXT(ctx context.Context, name string) ([]string, error)", "name", "nil"),
		refuseLookup("LookupAddr(ctx context.Context, addr string) ([]string, error)", `"the name of "+addr`, "nil"),
	}},
	{"an http.Transport speaks plain HTTP/1.1 to the simulator", []edit{
		after("net/http/transport.go", "type Transport struct {", "ctrlsimDialed bool"),
		after("net/http/transport.go", "func (t *Transport) roundTrip(req *Request) (_ *Response, err error) {",
			"if t.ctrlsimTakes(req) { return t.ctrlsimRoundTrip(req) }"),
	}},
}

// refuseLookup guards the Resolver method with the given signature, which
// looks up name and gives zero with its error.
func refuseLookup(signature, name, zero string) edit {
	method, _, _ := strings.Cut(signature, "(")
	return after("net/lookup.go", "func (r *Resolver) "+signature+" {",
		"if err := ctrlsimLookup(ctx, "+strconv.Quote(method)+", "+name+"); err != nil { return "+zero+", err }")
}
