package builtin

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
)

// DefaultAccount is the ServiceAccount that every namespace gets.
const DefaultAccount = "default"

var bootstrapNamespaces = []string{metav1.NamespaceDefault, corev1.NamespaceNodeLease, metav1.NamespacePublic, metav1.NamespaceSystem}

// IsBootstrapNamespace says whether a new cluster has the namespace, and its DefaultAccount.
func IsBootstrapNamespace(name string) bool { return slices.Contains(bootstrapNamespaces, name) }

// Bootstrap returns what a new cluster holds, in the order in which to create
// it: namespaces, their default accounts, the roles that charts bind to, and
// what every authenticated user may do.
func Bootstrap() []map[string]any {
	var objects []map[string]any
	add := func(apiVersion, kind string, typed any) {
		obj, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		utilruntime.Must(err)
		obj["apiVersion"], obj["kind"] = apiVersion, kind
		objects = append(objects, obj)
	}
	for _, name := range bootstrapNamespaces {
		add("v1", "Namespace", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		add("v1", "ServiceAccount", &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: DefaultAccount}})
	}
	rbac := rbacv1.SchemeGroupVersion.String()
	for _, role := range clusterRoles() {
		add(rbac, "ClusterRole", role)
	}
	add(rbac, "Role", &rbacv1.Role{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication-reader"},
		Rules: []rbacv1.PolicyRule{{
			Verbs: strings.Fields(read), APIGroups: []string{""}, Resources: []string{"configmaps"},
			ResourceNames: []string{"extension-apiserver-authentication"},
		}},
	})
	for _, b := range [][2]string{
		{"system:basic-user", user.AllAuthenticated},
		{"system:discovery", user.AllAuthenticated},
		{"system:service-account-issuer-discovery", serviceaccount.AllServiceAccountsGroup},
	} {
		add(rbac, "ClusterRoleBinding", &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: b[0]},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: b[0]},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: b[1]}},
		})
	}
	return objects
}

const (
	read  = "get list watch"
	write = "create delete deletecollection patch update"

	aggregateLabel = "rbac.authorization.k8s.io/aggregate-to-"
)

func declaredRoles() []*rbacv1.ClusterRole {
	return []*rbacv1.ClusterRole{
		clusterRole("cluster-admin", "", allow("*", "*", "*"), allowURLs("*", "*")),
		clusterRole("system:basic-user", "",
			allow("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"),
			allow("create", "authentication.k8s.io", "selfsubjectreviews")),
		clusterRole("system:discovery", "",
			allowURLs("get", "/api /api/* /apis /apis/* /healthz /livez /openapi /openapi/* /readyz /version /version/")),
		clusterRole("system:service-account-issuer-discovery", "",
			allowURLs("get", "/.well-known/openid-configuration /.well-known/openid-configuration/ /openid/v1/jwks /openid/v1/jwks/")),
		clusterRole("system:auth-delegator", "",
			allow("create", "authentication.k8s.io", "tokenreviews"),
			allow("create", "authorization.k8s.io", "subjectaccessreviews")),
		aggregated("admin", ""),
		aggregated("edit", "admin"),
		aggregated("view", "edit"),
		clusterRole("system:aggregate-to-admin", "admin",
			allow("create", "authorization.k8s.io", "localsubjectaccessreviews"),
			allow(read+" "+write, rbacv1.GroupName, "rolebindings roles")),
		clusterRole("system:aggregate-to-edit", "edit",
			allow(read, "", "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy"),
			allow("impersonate", "", "serviceaccounts"),
			allow(write, "", "pods pods/attach pods/exec pods/portforward pods/proxy"),
			allow("create", "", "pods/eviction"),
			allow(write, "", "configmaps events persistentvolumeclaims replicationcontrollers replicationcontrollers/scale secrets serviceaccounts services services/proxy"),
			allow("create", "", "serviceaccounts/token"),
			allow(write, "apps", "daemonsets deployments deployments/rollback deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale"),
			allow(write, "autoscaling", "horizontalpodautoscalers"),
			allow(write, "batch", "cronjobs jobs"),
			allow(write, "extensions", `daemonsets deployments deployments/rollback deployments/scale ingresses networkpolicies replicasets
				replicasets/scale replicationcontrollers/scale`),
			allow(write, "policy", "poddisruptionbudgets"),
			allow(write, "networking.k8s.io", "ingresses networkpolicies"),
			allow(read+" "+write, "coordination.k8s.io", "leases"),
			allow(write, "resource.k8s.io", "resourceclaims resourceclaimtemplates")),
		clusterRole("system:aggregate-to-view", "view",
			allow(read, "", `configmaps endpoints persistentvolumeclaims persistentvolumeclaims/status pods replicationcontrollers
				replicationcontrollers/scale serviceaccounts services services/status`),
			allow(read, "", "bindings events limitranges namespaces/status pods/log pods/status replicationcontrollers/status resourcequotas resourcequotas/status"),
			allow(read, "", "namespaces"),
			allow(read, "discovery.k8s.io", "endpointslices"),
			allow(read, "apps", `controllerrevisions daemonsets daemonsets/status deployments deployments/scale deployments/status
				replicasets replicasets/scale replicasets/status statefulsets statefulsets/scale statefulsets/status`),
			allow(read, "autoscaling", "horizontalpodautoscalers horizontalpodautoscalers/status"),
			allow(read, "batch", "cronjobs cronjobs/status jobs jobs/status"),
			allow(read, "extensions", `daemonsets daemonsets/status deployments deployments/scale deployments/status ingresses ingresses/status
				networkpolicies replicasets replicasets/scale replicasets/status replicationcontrollers/scale`),
			allow(read, "policy", "poddisruptionbudgets poddisruptionbudgets/status"),
			allow(read, "networking.k8s.io", "ingresses ingresses/status networkpolicies"),
			allow(read, "resource.k8s.io", "resourceclaims resourceclaims/status resourceclaimtemplates")),
	}
}

// clusterRoles are a new cluster's, with the rules that aggregation gives them. They must not be modified.
var clusterRoles = sync.OnceValue(func() []*rbacv1.ClusterRole {
	all := declaredRoles()
	for _, role := range slices.Backward(all) { // view is part of edit, and edit of admin
		if role.AggregationRule != nil {
			role.Rules = AggregatedRules(role, all)
		}
	}
	return all
})

// IsBootstrapRole says whether a new cluster has the ClusterRole.
func IsBootstrapRole(name string) bool {
	return slices.ContainsFunc(clusterRoles(), func(role *rbacv1.ClusterRole) bool { return role.Name == name })
}

// AggregatedRules returns what the rules of an aggregated role should be: those of the roles that
// it selects, by selector and then by name, and each once.
func AggregatedRules(role *rbacv1.ClusterRole, all []*rbacv1.ClusterRole) (rules []rbacv1.PolicyRule) {
	all = slices.SortedFunc(slices.Values(all), func(a, b *rbacv1.ClusterRole) int { return strings.Compare(a.Name, b.Name) })
	for _, term := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&term)
		for _, part := range all {
			if err != nil || part.Name == role.Name || !selector.Matches(labels.Set(part.Labels)) {
				continue
			}
			for _, rule := range part.Rules {
				if !slices.ContainsFunc(rules, func(had rbacv1.PolicyRule) bool { return sameRule(had, rule) }) {
					rules = append(rules, rule)
				}
			}
		}
	}
	return rules
}

func sameRule(a, b rbacv1.PolicyRule) bool {
	return slices.Equal(a.Resources, b.Resources) && slices.Equal(a.Verbs, b.Verbs) && slices.Equal(a.APIGroups, b.APIGroups) &&
		slices.Equal(a.ResourceNames, b.ResourceNames) && slices.Equal(a.NonResourceURLs, b.NonResourceURLs)
}

// clusterRole returns a role whose rules also flow into the role partOf, if that is named.
func clusterRole(name, partOf string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
	meta := metav1.ObjectMeta{
		Name: name, Labels: labels.Set{"kubernetes.io/bootstrapping": "rbac-defaults"}, Annotations: map[string]string{rbacv1.AutoUpdateAnnotationKey: "true"},
	}
	if partOf != "" {
		meta.Labels[aggregateLabel+partOf] = "true"
	}
	return &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}
}

func aggregated(name, partOf string) *rbacv1.ClusterRole {
	role := clusterRole(name, partOf)
	role.AggregationRule = &rbacv1.AggregationRule{
		ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{aggregateLabel + name: "true"}}},
	}
	return role
}

func allow(verbs, group, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: slices.Sorted(strings.FieldsSeq(verbs)), APIGroups: []string{group}, Resources: strings.Fields(resources)}
}

func allowURLs(verbs, urls string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), NonResourceURLs: strings.Fields(urls)}
}
