package actors_test

import (
	"strings"
	"testing"
	"time"
)

func TestAPodsLife(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		state := phase + " " + isReady
		c.create("Pod p", pod("", ""))
		c.wait(time.Second)
		c.expect("Pod p", state, "Pending False")
		c.wait(1500 * time.Millisecond)
		c.expect("Pod p", state, "Running False")
		c.settle()
		c.expect("Pod p", state+" {.status.podIP} "+nodeName, "Running True 10.128.0.1 ctrlsim-node")
		const imageID = "{.status.containerStatuses[0].imageID}"
		before := c.read("Pod p", imageID)[0]
		c.patch("Pod p", "spec: {containers: [{name: c, image: v2, volumeMounts: "+c.read("Pod p", "{.spec.containers[0].volumeMounts}")[0]+", imagePullPolicy: Always}]}")
		c.settle()
		c.expect("Pod p", "{.status.containerStatuses[0]['image','restartCount','ready']}", "v2 1 true")
		if after := c.read("Pod p", imageID)[0]; !strings.HasPrefix(before, "v1@sha256:") || !strings.HasPrefix(after, "v2@sha256:") {
			t.Errorf("the imageID went from %q to %q", before, after)
		}
		c.remove("Pod p", "")
		c.wait(time.Second)
		c.expect("Pod p", state, "Running True")
		c.wait(time.Second)
		c.expectNames("Pod")
	})
}

func TestAnnotationsScriptAPod(t *testing.T) {
	const state = phase + " {.status.containerStatuses[0].restartCount} {.status.containerStatuses[0].state.*.reason}"
	for name, test := range map[string]struct {
		annotations, spec string
		after             time.Duration
		want              string
	}{
		"a task ends":            {"", "restartPolicy: Never", 13 * time.Second, "Succeeded 0 Completed"},
		"a task runs long":       {"ctrlsim.dev/run: 1h", "restartPolicy: Never", 59 * time.Minute, "Running 0 "},
		"a task fails":           {failing, "restartPolicy: Never", time.Minute, "Failed 0 Error"},
		"a task passes its time": {"ctrlsim.dev/run: never", "restartPolicy: Never, activeDeadlineSeconds: 30", 31 * time.Second, "Failed 0 Error"},
		"a pull fails":           {"ctrlsim.dev/start: never", "", 5 * time.Second, "Pending 0 ErrImagePull"},
		"a pull keeps failing":   {"ctrlsim.dev/start: never", "", time.Hour, "Pending 0 ImagePullBackOff"},
		// It runs from 2 s, 12 s, 32 s and 62 s, for 10 s each time.
		"a server crashes":         {failing, "", 100 * time.Second, "Running 3 CrashLoopBackOff"},
		"a server crashes at once": {failing + ", ctrlsim.dev/run: 0s", "", 20 * time.Second, "Running 2 CrashLoopBackOff"},
		"a server crashes seldom":  {failing + ", ctrlsim.dev/run: 11m", "", 55*time.Minute + 5*time.Second, "Running 5 "},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, nil, func(c *cluster) {
				c.create("Pod p", pod("annotations: {"+test.annotations+"}", test.spec))
				c.wait(test.after)
				c.expect("Pod p", state, test.want)
			})
		})
	}
}

func TestASlowPodIsKilledWhenItsGraceEnds(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Pod p", pod("annotations: {ctrlsim.dev/stop: never}, finalizers: [example.com/hold]", "terminationGracePeriodSeconds: 60"))
		c.settle()
		c.remove("Pod p", "")
		c.wait(time.Minute)
		c.expect("Pod p", phase, "Running")
		c.wait(time.Second)
		c.expect("Pod p", phase+" {.metadata.deletionGracePeriodSeconds}", "Failed 0")
		c.expect("Pod p", "{.status.containerStatuses[0].state.terminated.exitCode}", "137")
		c.settle()
	})
}

func TestAGivenStatusIsRespected(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Pod unplaced", pod("", "restartPolicy: Never"))
		c.setStatus("Pod unplaced", "phase: Running")
		c.create("Pod placed", pod("", "nodeName: a"))
		c.setStatus("Pod placed", "phase: Running, conditions: [{type: Ready, status: 'False'}]")
		c.create("Pod pending", pod("", ""))
		c.setStatus("Pod pending", "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]")
		c.create("Pod later", pod("", ""))
		c.settle()
		c.setStatus("Pod later", "conditions: [{type: Ready, status: 'False'}]")
		c.settle()
		c.expect("Pod", "{.metadata.name} "+phase+" "+isReady+" "+nodeName,
			"unplaced Running  ", "placed Running False a", "pending Pending  ", "later Running False ctrlsim-node")

		c.remove("Pod placed", "")
		c.create("Node b", "")
		c.settle()
		c.expectNames("Pod placed")
		c.expect("Pod pending", nodeName, "b")
	})
}

func TestAPodWaitsForWhatItReads(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const why = "{.status.containerStatuses[0].state.waiting.reason} {.status.containerStatuses[0].state.waiting.message}"
		c.create("Pod p", `spec: {volumes: [{name: v, configMap: {name: settings}}, {name: w, secret: {secretName: absent, optional: true}}],
		  containers: [{name: c, image: v1, env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: password}}}]}]}`)
		c.settle()
		c.expect("Pod p", why, "ContainerCreating ")
		c.create("ConfigMap settings", "")
		c.create("Secret login", "stringData: {user: a}")
		c.settle()
		c.expect("Pod p", why, "CreateContainerConfigError couldn't find key password in Secret default/login")
		c.patch("Secret login", "stringData: {password: b}")
		c.settle()
		c.expect("Pod p", isReady, "True")
	})
}

func TestReadinessGates(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Pod p", pod("", "readinessGates: [{conditionType: example.com/routed}]"))
		c.settle()
		c.expect("Pod p", condition("Ready", "reason"), "ReadinessGatesNotReady")
		conditions := c.read("Pod p", "{.status.conditions}")[0]
		c.setStatus("Pod p", "conditions: [{type: example.com/routed, status: 'True'}, "+conditions[1:])
		c.settle()
		c.expect("Pod p", isReady, "True")
	})
}

func TestEachContainerHasALifeOfItsOwn(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const states = phase + " {.status.initContainerStatuses[*].ready} {.status.containerStatuses[*]['ready','restartCount']} {.status.containerStatuses[*].state.waiting.reason}"
		c.create("Pod p", `spec: {automountServiceAccountToken: false, initContainers: [{name: i, image: v1}, {name: s, image: v1, restartPolicy: Always}],
		  containers: [{name: a, image: v1}, {name: b, image: v1, envFrom: [{secretRef: {name: login}}]}]}`)
		c.settle()
		c.expect("Pod p", states, "Pending true true true false 0 0 CreateContainerConfigError")
		c.create("Secret login", "")
		c.patch("Pod p", "spec: {containers: [{name: a, image: v2, imagePullPolicy: Always}, {name: b, image: v1, imagePullPolicy: Always, envFrom: [{secretRef: {name: login}}]}]}")
		c.settle()
		c.expect("Pod p", states, "Running true true true true 1 0 ")
	})
}

func TestWhatANodeThatIsNotReadyStillDoes(t *testing.T) {
	for condition, want := range map[string][]string{
		"status: Unknown": {"old Running", "new Pending"},
		"status: 'False'": {"old Running", "new Pending"},
		"status: 'False', message: 'container runtime network not ready: NetworkReady=false'": {"new Pending"},
	} {
		simulate(t, nil, func(c *cluster) {
			c.create("Node a", "")
			c.create("Pod old", pod("", "nodeName: a"))
			c.settle()
			c.setStatus("Node a", "conditions: [{type: Ready, "+condition+"}]")
			c.create("Pod new", pod("", "nodeName: a"))
			c.remove("Pod old", "")
			c.wait(time.Minute)
			c.expect("Pod", "{.metadata.name} "+phase, want...)
			c.setStatus("Node a", "conditions: [{type: Ready, status: 'True'}]")
			c.settle()
			c.expect("Pod", "{.metadata.name} "+isReady, "new True")
		})
	}
}
