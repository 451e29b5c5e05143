package builtin

import (
	"context"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/validation"
)

func internalAPIService(service *registrationv1.APIService) *apiregistration.APIService {
	internal := &apiregistration.APIService{}
	utilruntime.Must(registrationv1.Convert_v1_APIService_To_apiregistration_APIService(service, internal, nil))
	return internal
}

// prepareAPIService marks one that this server serves itself as available.
func prepareAPIService(service, old *registrationv1.APIService, _ Cluster) error {
	if old == nil && service.Spec.Service == nil {
		helper.SetAPIServiceCondition(service, helper.NewLocalAvailableAPIServiceCondition())
	}
	return nil
}

func validateAPIService(f *fieldErrors, service, _ *registrationv1.APIService) {
	for _, err := range validation.ValidateAPIService(context.Background(), internalAPIService(service)) {
		// The server checks the rest of the metadata, as it does for every kind.
		if err.Field == "metadata.name" || !strings.HasPrefix(err.Field, "metadata.") {
			f.add(err)
		}
	}
}

func validateAPIServiceStatus(f *fieldErrors, service, _ *registrationv1.APIService) {
	f.add(validation.ValidateAPIServiceStatus(&internalAPIService(service).Status, field.NewPath("status"))...)
}
