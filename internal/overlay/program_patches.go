package overlay

const (
	inProgram = "ctrlsim.CtrlsimInProgram()"
	poller    = "if " + inProgram + " { return ctrlsim.CtrlsimBridge.Poller."
)

// programPatches are the points at which a program calls its bridge (package
// lockstep/bridge). They have no effect in a binary without one. The logic is
// kept in the bridge, because a change here compiles every package again.
var programPatches = []patch{
	{"a program runs in a bubble from its first initializer on", []edit{
		before("runtime/proc.go", "last := lastmoduledatap", "ctrlsimProgram()"),
	}},
	{"the bridge hears of a program's end", []edit{
		after("runtime/proc.go", "func runExitHooks(code int) {", "ctrlsimEnding(false)"),
		{file: "runtime/panic.go", anchor: "\tpreprintpanics(&p)", text: "$0; ctrlsimEnding(true)"},
	}},
	{"a goroutine knows the reconcile that it descends from", []edit{
		{file: "runtime/runtime2.go", anchor: "*synctestBubble\n", text: "*synctestBubble; ctrlsim CtrlsimLocal\n"},
		after("runtime/proc.go", "newg.bubble = callergp.bubble", "; newg.ctrlsim = CtrlsimLocal{Inherited: callergp.ctrlsim.Inherited}"),
	}},
	{"a program's finalizers never run, since the garbage collector would choose when", []edit{
		after("runtime/mfinal.go", "func SetFinalizer(obj any, finalizer any) {", `if ctrlsimFirst != "" { return }`),
		after("runtime/mcleanup.go", "cleanup func(S), arg S) Cleanup {", `if ctrlsimFirst != "" { return Cleanup{} }`),
	}},
	{"a program sees two processors on every machine", []edit{
		after("runtime/debug.go", "func GOMAXPROCS(n int) int {", "if CtrlsimInProgram() { return 2 }"),
		after("runtime/debug.go", "func NumCPU() int {", "if CtrlsimInProgram() { return 2 }"),
		after("runtime/debug.go", "func SetDefaultGOMAXPROCS() {", "if CtrlsimInProgram() { return }"),
	}},
	{"a program's system calls go to the bridge", []edit{
		hookSyscall("RawSyscall6(trap, a1, a2, a3, a4, a5, a6 uintptr)", "a4, a5, a6"),
		hookSyscall("Syscall(trap, a1, a2, a3 uintptr)", "0, 0, 0"),
		hookSyscall("Syscall6(trap, a1, a2, a3, a4, a5, a6 uintptr)", "a4, a5, a6"),
		{file: "syscall/zsyscall_linux_amd64.go", anchor: "rawSyscallNoError(", text: "ctrlsimNoError(", times: 8},
		{file: "syscall/zsyscall_linux_arm64.go", anchor: "rawSyscallNoError(", text: "ctrlsimNoError(", times: 8},
	}},
	{"a program waits for its descriptors on virtual time", []edit{
		importRuntime("internal/poll/fd_poll_runtime.go", "poll"),
		{file: "internal/poll/fd_poll_runtime.go", anchor: "serverInit.Do(runtime_pollServerInit)", text: "if !" + inProgram + " { $0 }"},
		hookPoller("Open(uintptr(fd.Sysfd))", "(uintptr, int)"),
		hookPoller("Reset(pd.runtimeCtx, mode)", "int"),
		hookPoller("Wait(pd.runtimeCtx, mode)", "int"),
		hookPoller("Close(pd.runtimeCtx)", ""),
		hookPoller("Unblock(pd.runtimeCtx)", ""),
		hookPoller("SetDeadline(fd.pd.runtimeCtx, d, mode)", ""),
	}},
	{"a program's child process is refused, even if its file is missing", []edit{
		importRuntime("os/exec/exec.go", "exec"),
		after("os/exec/exec.go", "func (c *Cmd) Start() error {", "if "+inProgram+" { ctrlsim.CtrlsimBridge.Child(c.Path) }"),
		importRuntime("syscall/exec_unix.go", "syscall"),
		after("syscall/exec_unix.go", "func forkExec(argv0 string, argv []string, attr *ProcAttr) (pid int, err error) {",
			"if "+inProgram+" { ctrlsim.CtrlsimBridge.Child(argv0) }"),
	}},
	{"a program's signals come from the bridge", []edit{
		after("os/signal/signal_unix.go", "func enableSignal(sig int) {", "if ctrlsimIgnore(sig, false) { return }"),
		after("os/signal/signal_unix.go", "func disableSignal(sig int) {", "if ctrlsimIgnore(sig, false) { return }"),
		after("os/signal/signal_unix.go", "func ignoreSignal(sig int) {", "if ctrlsimIgnore(sig, true) { return }"),
		after("os/signal/signal_unix.go", "func signalIgnored(sig int) bool {", "if ctrlsimInProgram() { return ctrlsimIgnored[sig] }"),
		{file: "os/signal/signal.go", anchor: "go watchSignalLoop()", text: "if !ctrlsimInProgram() { $0 }"},
		{file: "os/signal/signal.go", anchor: "\tsignalWaitUntilIdle()", text: "if !ctrlsimInProgram() { $0 }"},
	}},
	{"a program's addresses come from the bridge", []edit{
		importRuntime("net/lookup_unix.go", "net"),
		after("net/lookup_unix.go", "lookupHost(ctx context.Context, host string) (addrs []string, err error) {",
			"if "+inProgram+" { return CtrlsimNetwork.LookupHost(ctx, host) }"),
		after("net/lookup_unix.go", "lookupIP(ctx context.Context, network, host string) (addrs []IPAddr, err error) {",
			"if "+inProgram+" { return CtrlsimNetwork.LookupIP(ctx, network, host) }"),
		importRuntime("net/interface_linux.go", "net"),
		after("net/interface_linux.go", "func interfaceTable(ifindex int) ([]Interface, error) {",
			"if "+inProgram+" { return CtrlsimNetwork.Interfaces(ifindex), nil }"),
		after("net/interface_linux.go", "func interfaceAddrTable(ifi *Interface) ([]Addr, error) {",
			"if "+inProgram+" { return CtrlsimNetwork.Addrs(ifi), nil }"),
	}},
	{"the bridge sees a panic that an HTTP server recovers from", []edit{
		importRuntime("net/http/server.go", "http"),
		after("net/http/server.go", "func (sh serverHandler) ServeHTTP(rw ResponseWriter, req *Request) {",
			"if "+inProgram+" { defer ctrlsim.CtrlsimBridge.Served() }"),
	}},
	{"the bridge writes a program's coverage", []edit{
		importRuntime("internal/coverage/cfile/hooks.go", "cfile"),
		after("internal/coverage/cfile/hooks.go", "func InitHook(istest bool) {", "if "+inProgram+" { prepareForMetaEmit(); return }"),
	}},
}

func hookSyscall(signature, lastArguments string) edit {
	return after("syscall/syscall_linux.go", "func "+signature+" (r1, r2 uintptr, err Errno) {",
		"if runtime.CtrlsimInProgram() { return ctrlsimSyscall(trap, a1, a2, a3, "+lastArguments+") }")
}

// hookPoller gives a call of the runtime's poller to the bridge's.
func hookPoller(call, results string) edit {
	e := edit{file: "internal/poll/fd_poll_runtime.go", anchor: "runtime_poll" + call}
	if results == "" {
		e.text = "if " + inProgram + " { ctrlsim.CtrlsimBridge.Poller." + call + " } else { $0 }"
	} else {
		e.text = "func() " + results + " { " + poller + call + " }; return $0 }()"
	}
	return e
}
