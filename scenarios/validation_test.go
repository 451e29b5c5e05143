package scenarios_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/ctrlsim/ctrlsim/scenarios/validation"
	"github.com/ctrlsim/ctrlsim/sim"
)

func TestVerdictsFlipOnlyAfterALongOutage(t *testing.T) {
	for outage, flips := range map[string]bool{"5m": false, "9m": false, "12m": true, "15m": true} {
		result := mustPass(t, play(t, validation.System(), "validation-outage", sim.WithParam("outage", outage)))
		if got := result.Metrics["flips"]; (got > 0) != flips {
			t.Errorf("an outage of %s gave %v flips", outage, got)
		}
	}
}

func configuredARM(t *testing.T, settings string) sim.Service {
	model := validation.NewARM()
	if err := model.Configure(func(into any) error { return json.Unmarshal([]byte(settings), into) }); err != nil {
		t.Fatal(err)
	}
	return model
}

func askARM(model sim.Service, method, target string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer token")
	model.ServeHTTP(w, r)
	return w
}

func TestARMAnswersTheSDKOverLoopback(t *testing.T) {
	server := httptest.NewServer(configuredARM(t, `{"pageSize": 3, "unregistered": ["microsoft.storage"], "missingGroups": ["gone"]}`))
	defer server.Close()
	clients, err := armresources.NewClientFactory("sub", &fake.TokenCredential{}, &arm.ClientOptions{ClientOptions: policy.ClientOptions{
		Cloud:     cloud.Configuration{Services: map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: server.URL, Audience: server.URL}}},
		Transport: server.Client(), InsecureAllowCredentialWithHTTP: true,
	}})
	if err != nil {
		t.Fatal(err)
	}
	var states []string
	for pager := clients.NewProvidersClient().NewListPager(nil); pager.More(); {
		page, err := pager.NextPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, provider := range page.Value {
			states = append(states, *provider.RegistrationState)
		}
		states = append(states, "|")
	}
	if got, want := strings.Join(states, " "), "Registered Registered Registered | NotRegistered |"; got != want {
		t.Errorf("providers are %q, want %q", got, want)
	}
	_, err = clients.NewResourceGroupsClient().Get(t.Context(), "Gone", nil)
	if reply, ok := errors.AsType[*azcore.ResponseError](err); !ok || reply.ErrorCode != "ResourceGroupNotFound" {
		t.Errorf("a missing group gave %v", err)
	}
}

func TestARMStatuses(t *testing.T) {
	model := configuredARM(t, `{"missingSubscriptions": ["gone"], "missingIdentities": ["gone"]}`)
	const identities = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
	for _, c := range []struct {
		method, target string
		want           int
	}{
		{"GET", identities + "here?api-version=1", 200},
		{"GET", identities + "gone?api-version=1", 404},
		{"GET", "/subscriptions/gone/providers?api-version=1", 404},
		{"GET", identities + "here", 400},
		{"DELETE", identities + "here?api-version=1", 501},
		{"GET", "/tenants?api-version=1", 501},
	} {
		if got := askARM(model, c.method, c.target).Code; got != c.want {
			t.Errorf("%s %s gave %d, want %d", c.method, c.target, got, c.want)
		}
	}
}

func TestARMBucket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := validation.NewARM()
		drain := func(subscription string) int {
			for served := 0; served < 1000; served++ {
				if w := askARM(model, "GET", "/subscriptions/"+subscription+"/resourcegroups/g?api-version=1"); w.Code != http.StatusOK {
					if w.Code != http.StatusTooManyRequests || w.Header().Get("Retry-After") != "1" {
						t.Errorf("an empty bucket gave %d, %v", w.Code, w.Header())
					}
					return served
				}
			}
			return -1
		}
		first, other := drain("a"), drain("b")
		time.Sleep(2 * time.Second)
		if refilled := drain("a"); first != 250 || other != 250 || refilled != 50 || model.State()["throttled"] != 3 {
			t.Errorf("served %d, %d and %d; state %v", first, other, refilled, model.State())
		}
	})
}
