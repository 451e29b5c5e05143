package cluster

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

const oneProgram = "containers: [{name: a, image: program}]"

func TestACrashLoopBacksOffAndALongRunResetsThat(t *testing.T) {
	expect(t, func(r *rig) {
		r.behave = func(p *fakeProcess) {
			switch n := len(r.processes); {
			case n == 9:
				p.exit(11*time.Minute, cri.Ending{Code: 1})
			case n == 10:
				p.exit(0, cri.Ending{Code: 137, Down: new(time.Minute)})
			case n < 12:
				p.exit(0, cri.Ending{Code: 3})
			}
		}
		r.pod("web", oneProgram)
		r.at(5, r.noteStatus)
		r.at(3000, r.noteStatus)
	}, "2s start a", "2s start a", "5s Running a:CrashLoopBackOff/exit3/1", "12s start a", "32s start a", "1m12s start a", "2m32s start a",
		"5m12s start a", "10m12s start a", "15m12s start a", "26m12s start a", "27m12s start a", "27m22s start a", "50m0s Running ready a:running/exit3/11")
}

func TestInitContainersGoFirstAndSidecarsStopLast(t *testing.T) {
	expect(t, func(r *rig) {
		r.behave = func(p *fakeProcess) {
			if p.Task {
				p.exit(5*time.Second, cri.Ending{})
			}
		}
		r.pod("web", `restartPolicy: Never, containers: [{name: a, image: program}, {name: b, image: other}], initContainers: [
			{name: one, image: program, restartPolicy: Always}, {name: init, image: program}, {name: two, image: program, restartPolicy: Always}]`)
		r.at(4, r.noteStatus)
		r.at(30, r.noteStatus)
	}, "2s start one", "2s start init", "4s Pending one:running/-/0 init:running/-/0 two:PodInitializing/-/0 a:PodInitializing/-/0 b:PodInitializing/-/0",
		"7s start two", "7s start a", "17s term two", "18s term one", "19s release one", "19s release init", "19s release two", "19s release a",
		"30s Succeeded one:exit0/-/0 init:exit0/-/0 two:exit0/-/0 a:exit0/-/0 b:exit0/-/0")
}

func TestAFailedInitContainerFailsAPodThatDoesNotRestart(t *testing.T) {
	expect(t, func(r *rig) {
		r.behave = func(p *fakeProcess) { p.exit(0, cri.Ending{Code: 2}) }
		r.pod("web", "restartPolicy: Never, initContainers: [{name: init, image: program}], "+oneProgram)
		r.at(9, r.noteStatus)
	}, "2s start init", "2s release init", "9s Failed init:exit2/-/0 a:PodInitializing/-/0")
}

func TestDeletionRunsTheHookThenSignalsThenKills(t *testing.T) {
	expect(t, func(r *rig) {
		r.behave = func(p *fakeProcess) {
			p.deaf = p.Name == "a"
			p.serve(uint16(79+len(r.processes)), nil, func(_ http.ResponseWriter, request *http.Request) {
				time.Sleep(2 * time.Second)
				r.note(request.URL)
			})
		}
		r.pod("web", `containers: [{name: a, image: program, lifecycle: {preStop: {sleep: {seconds: 5}}}},
			{name: b, image: program, lifecycle: {preStop: {httpGet: {port: 81, path: /drain}}}}]`)
		r.at(10, func() { r.do("DELETE", "pods/web", "") })
		r.at(41, r.noteStatus)
	}, "2s start a", "2s start b", "12s /drain", "12s term b", "15s term a", "40s kill a", "40s release a", "40s release b", "41s gone")
}

func TestAPodThatIsRemovedByForceIsReleased(t *testing.T) {
	expect(t, func(r *rig) {
		r.pod("web", oneProgram)
		r.at(10, func() { r.do("DELETE", "pods/web?gracePeriodSeconds=0", "") })
	}, "2s start a", "10s release a")
}

func TestANewImageRestartsTheContainer(t *testing.T) {
	expect(t, func(r *rig) {
		r.pod("web", oneProgram)
		r.at(10, func() { r.do("PATCH", "pods/web", "spec: {containers: [{name: a, image: program2}]}") })
		r.at(20, func() { r.noteStatus(); r.note(r.processes[1].Image) })
	}, "2s start a", "10s term a", "11s release a", "11s start a", "20s Running ready a:running/exit0/1", "20s program2")
}

func TestANodeTakesItsProcessesWithIt(t *testing.T) {
	expect(t, func(r *rig) {
		setReady := func(status string) {
			r.do("PATCH", "/api/v1/nodes/n/status", "status: {conditions: [{type: Ready, status: '"+status+"'}]}")
		}
		r.do("POST", "/api/v1/nodes", "{apiVersion: v1, kind: Node, metadata: {name: 'n'}}")
		r.pod("web", "nodeName: 'n', "+oneProgram)
		r.at(5, func() { setReady("False") })
		r.at(10, func() { setReady("Unknown") })
		r.at(15, r.noteStatus)
		r.at(20, func() { setReady("True") })
		r.at(30, func() { r.do("DELETE", "/api/v1/nodes/n", "") })
	}, "2s start a", "10s kill a", "15s Running a:running/-/0", "20s start a", "30s kill a", "1m10s release a")
}

func TestProbesKeepTheirTimesAndThresholds(t *testing.T) {
	for name, how := range map[string]string{
		"http": "httpGet: {port: health, path: /moved}", "https": "httpGet: {port: 8081, scheme: HTTPS}", "grpc": "grpc: {port: 8081}",
	} {
		t.Run(name, func(t *testing.T) {
			log, err := play(t, func(r *rig) {
				r.behave = func(p *fakeProcess) {
					certificate := r.authority.Serving("elsewhere")
					if name != "https" {
						certificate = nil
					}
					p.serve(8081, certificate, func(w http.ResponseWriter, request *http.Request) {
						if now := r.kernel.Now(); request.URL.Path == "/moved" {
							http.Redirect(w, request, "/healthz", http.StatusFound)
						} else if now < 8*time.Second || now > time.Minute && now < 100*time.Second {
							w.WriteHeader(http.StatusInternalServerError)
						} else {
							_, _ = io.WriteString(w, "\x00\x00\x00\x00\x02\x08\x01")
						}
					})
				}
				r.pod("web", fmt.Sprintf(`containers: [{name: a, image: program, ports: [{name: health, containerPort: 8081}],
					startupProbe: {%s, periodSeconds: 5}, readinessProbe: {%[1]s, successThreshold: 2, failureThreshold: 1}, livenessProbe: {%[1]s, failureThreshold: 4}}]`, how))
				for _, second := range []int{19, 21, 61, 120} {
					r.at(second, r.noteStatus)
				}
				r.at(121, func() { r.kernel.Stop(nil) })
			})
			if len(log) > 4 {
				log[4], _, _ = strings.Cut(log[4], ":")
			}
			want := []string{
				"2s start a", "19s Running a:running/-/0", "21s Running ready a:running/-/0", "1m1s Running a:running/-/0",
				"1m30s term a it failed its liveness probe", "1m31s start a", "2m0s Running ready a:running/exit0/1",
			}
			if err != nil || !slices.Equal(log, want) {
				t.Errorf("got %q (%v), want %q", log, err, want)
			}
		})
	}
}

func TestAProbeFailsOnAClosedPortAndOnSilence(t *testing.T) {
	expect(t, func(r *rig) {
		r.behave = func(p *fakeProcess) {
			if n := len(r.processes); n > 1 {
				p.serve(80, nil, func(_ http.ResponseWriter, request *http.Request) {
					if n == 2 {
						<-request.Context().Done()
					}
				})
			}
		}
		r.pod("web", `containers: [{name: a, image: program, startupProbe: {tcpSocket: {port: 80}},
			livenessProbe: {httpGet: {port: 80}, initialDelaySeconds: 60, timeoutSeconds: 3, failureThreshold: 1}}]`)
	}, "2s start a", "30s term a it failed its startup probe: dial tcp 10.128.0.1:80: connect: connection refused", "31s start a",
		"1m43s term a it failed its liveness probe: no answer from 10.128.0.1:80 in 3s", "1m54s start a")
}

func TestWhatAProgramCannotBeGivenIsRefusedByName(t *testing.T) {
	for want, spec := range map[string]string{
		"the exec liveness probe": "containers: [{name: a, image: program, livenessProbe: {exec: {command: [ls]}}}]",
		"the exec preStop hook":   "containers: [{name: a, image: program, lifecycle: {preStop: {exec: {command: [ls]}}}}]",
		"the postStart hook":      "containers: [{name: a, image: program, lifecycle: {postStart: {sleep: {seconds: 1}}}}]",
		"the hostPath volume v":   "volumes: [{name: v, hostPath: {path: /v}}], containers: [{name: a, image: program, volumeMounts: [{name: v, mountPath: /v}]}]",
		"hostNetwork":             "hostNetwork: true, " + oneProgram,
	} {
		if _, err := play(t, func(r *rig) { r.pod("web", spec) }); err == nil || !strings.Contains(err.Error(), "not modelled: "+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for want, patch := range map[string][2]string{
		"the annotation ctrlsim.dev/exit-code": {"pods/web", "metadata: {annotations: {ctrlsim.dev/exit-code: '1'}}"},
		"a status that is written":             {"pods/web/status", "status: {phase: Failed}"},
	} {
		if _, err := play(t, func(r *rig) {
			r.pod("web", oneProgram)
			r.at(5, func() { r.do("PATCH", patch[0], patch[1]) })
		}); err == nil || !strings.Contains(err.Error(), "not modelled: "+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAProgramNeedsTheKubelet(t *testing.T) {
	_, err := play(t, func(r *rig) { r.pod("web", oneProgram) }, scenario.Cluster{Actors: map[string]scenario.Actor{"kubelet": {Off: true}}})
	if err == nil || !strings.Contains(err.Error(), "no kubelet to start it") {
		t.Errorf("got %v", err)
	}
}

func TestAnEvictionAndADeadlineStopAProgram(t *testing.T) {
	expect(t, func(r *rig) {
		r.pod("web", "activeDeadlineSeconds: 20, "+oneProgram)
		r.pod("other", "containers: [{name: b, image: program}]")
		r.at(10, func() {
			r.do("POST", "pods/other/eviction", "{apiVersion: policy/v1, kind: Eviction, metadata: {name: other}}")
		})
		r.at(30, r.noteStatus)
	}, "2s start a", "2s start b", "10s term b", "11s release b", "20s term a", "21s release a", "30s Failed a:exit0/-/0")
}
