package gobuild

// The figures that a Binary can lack.
const (
	figureReconciles = "reconciles"
	figureErrors     = "errors"
	figureMetrics    = "metrics"
)

const (
	workqueuePackage  = "k8s.io/client-go/util/workqueue"
	controllerRuntime = "sigs.k8s.io/controller-runtime/pkg/"
)

var queueFigures = []string{figureErrors, figureReconciles}

// hooks are the edits by which the bridge sees controllers at work. Each
// function named ctrlsim… is in the folder hooks.
var hooks = []hook{
	{pkg: controllerRuntime + "internal/controller", helpers: "controller", gives: queueFigures, edits: []edit{
		{"controller.go", `func \(c \*Controller(\[request\])?\) (Watch|Start|Warmup)\(.*\) error \{`,
			`$0 ctrlsimController(c, c.Name, func(item interface{}) { ctrlsimCall(c.Queue.Add, item) });`},
		{"controller.go", `(c\.Queue =|queue :=) c\.(MakeQueue\(\)|NewQueue\(c\.Name, c\.RateLimiter\))`, `ctrlsimOwn(c); $0; ctrlsimOwn(nil)`},
		{"controller.go", `\) processNextWorkItem\(ctx context\.Context\) bool \{`, `$0 ctrlsimWork(c);`},
		{"controller.go", `c\.Do\.Reconcile\(ctx, req\)`, `ctrlsimReconcile(c, c.Do.Reconcile, ctx, req)`},
	}},
	{pkg: controllerRuntime + "controller/priorityqueue", gives: queueFigures, edits: []edit{
		{"priorityqueue.go", `\treturn pq\b`, `ctrlsimQueue(pq, name, func(item interface{}) { pq.Add(item.(T)) }); $0`},
		{"priorityqueue.go", `\) AddWithOpts\(o AddOpts, items \.\.\.T\) \{`,
			`$0 for _, item := range items { if !w.shutdown.Load() { ctrlsimAdd(w, item, o.After, o.RateLimited) } };`},
		{"priorityqueue.go", `w\.rateLimiter\.When\(key\)`, `ctrlsimWhen(w, key, $0)`},
		{"priorityqueue.go", `\) GetWithPriority\(\) \(_ T, priority int, shutdown bool\) \{`,
			`) GetWithPriority() (ctrlsimItem T, priority int, shutdown bool) { ctrlsimAsk(w); defer func() { if !shutdown { ctrlsimGot(w, ctrlsimItem) } }();`},
		{"priorityqueue.go", `\) Done\(item T\) \{`, `$0 ctrlsimDone(w, item);`},
	}, savings: []edit{
		{"priorityqueue.go", `time\.Tick\((500 \* time\.Millisecond)\)`, `ctrlsimTicks(w, $1)`},
		{"priorityqueue.go", `\) logState\(\) \{`, `$0 if !w.log.V(5).Enabled() { return };`},
	}},
	// A manager that is stopped while it starts waits for its runnables in a busy loop, which only
	// preemption would end. With this edit it notes the end of the context once, and then blocks.
	{pkg: controllerRuntime + "manager", edits: []edit{
		{"runnable_group.go", `retErr = err\s+\}`, `$0; ctx = context.Background()`},
	}},
	{pkg: controllerRuntime + "webhook/admission", edits: []edit{recovered("webhook.go")}},
	{pkg: controllerRuntime + "webhook/conversion", edits: []edit{recovered("conversion.go")}},
	{pkg: workqueuePackage, helpers: "workqueue", gives: queueFigures, edits: []edit{
		{"queue.go", `(func newQueueWithConfig.*\)) (\*Type\S*) \{`,
			`$1 (q $2) { defer func() { ctrlsimQueue(q, config.Name, func(item interface{}) { ctrlsimCall(q.Add, item) }) }();`},
		{"queue.go", `func \(q \*Type\S*\) Add\(item \S+\) \{`, `$0 if !q.shuttingDown { ctrlsimAdd(q, item, 0, false) };`},
		{"queue.go", `func \(q \*Type\S*\) Get\(\) \(item \S+, shutdown bool\) \{`, `$0 ctrlsimAsk(q); defer func() { if !shutdown { ctrlsimGot(q, item) } }();`},
		{"queue.go", `func \(q \*Type\S*\) Done\(item \S+\) \{`, `$0 ctrlsimDone(q, item);`},
		{"queue.go", `q\.clock\.NewTicker\(`, `ctrlsimGaugeTicker(q, q.clock, `},
		{"delaying_queue.go", `type delayingType(\[.*\])? struct \{`, `$0 ctrlsimInner interface{};`},
		{"delaying_queue.go", `heartbeat: +clock\.NewTicker\(`, `ctrlsimInner: q, heartbeat: ctrlsimHeartbeat(clock, `},
		{"delaying_queue.go", `\) AddAfter\(item \S+, duration time\.Duration\) \{`,
			`$0 if duration > 0 && !q.ShuttingDown() { ctrlsimAdd(q.ctrlsimInner, item, duration, false) };`},
		{"delaying_queue.go", `\) waitingLoop\(.*\) \{`, `$0 ctrlsimTimer(q.ctrlsimInner);`},
		{"rate_limiting_queue.go", `\) AddRateLimited\(item \S+\) \{`, `$0 ctrlsimBackOff(true); defer ctrlsimBackOff(false);`},
	}},
	{pkg: "k8s.io/client-go/tools/cache", helpers: "cache", edits: []edit{
		{"shared_informer.go", `switch notification := next\.\(type\) \{`, `ctrlsimNotification(next); $0`},
		{"shared_informer.go", `type processorListener struct \{`, `$0 ctrlsimOrder int;`},
		{"shared_informer.go", `\) addListener\(listener \*processorListener\).* \{`, `$0 ctrlsimListeners++; listener.ctrlsimOrder = ctrlsimListeners;`},
		{"shared_informer.go", `for listener := range p\.listeners \{`, `for _, listener := range ctrlsimInOrder(p.listeners) {`},
		{"shared_informer.go", `for listener, isSyncing := range p\.listeners \{`, `for _, listener := range ctrlsimInOrder(p.listeners) { isSyncing := p.listeners[listener];`},
		// An informer that is not shared calls its handler itself.
		{"controller.go", `\(r ResourceEventHandlerFuncs\) On(Add|Delete)\(obj .*\) \{`, `$0 ctrlsimHandle(obj, nil); defer ctrlsimHandle(nil, nil);`},
		{"controller.go", `\(r ResourceEventHandlerFuncs\) OnUpdate\(oldObj, newObj .*\) \{`, `$0 ctrlsimHandle(newObj, oldObj); defer ctrlsimHandle(nil, nil);`},
	}},
	{pkg: "github.com/prometheus/client_golang/prometheus", helpers: "prometheus", gives: []string{figureMetrics}, edits: []edit{
		{"registry.go", `func \(r \*Registry\) Register\(c Collector\) error \{`, `$0 ctrlsimRegistry(r, r.ctrlsimDescribe, r.ctrlsimGather);`},
	}},
}

// recovered reports a webhook's panic. In a version that does not recover, the HTTP server's hook sees it.
func recovered(file string) edit {
	return edit{file, `if r := recover\(\); r != nil \{`, `$0 ctrlsimRecovered(r);`}
}
