package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/aws/aws-sdk-go-v2/aws"
	sdkconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/ctrlsim/ctrlsim/controller/accounts"
)

// commercialRegion is where Organizations is served outside GovCloud and China.
const commercialRegion = "us-east-1"

var errGovCloud = errors.New("AWS creates no accounts from a GovCloud region, and the accounts system does not call CreateGovCloudAccount")

func checkRegion(region string) error {
	if strings.HasPrefix(strings.ToLower(strings.TrimPrefix(region, "fips-")), "us-gov-") || strings.HasPrefix(region, "aws-us-gov") {
		return fmt.Errorf("aws: the region is %q, but %w", region, errGovCloud)
	}
	return nil
}

func (c awsConfig) organizations(ctx context.Context) (accounts.Organizations, error) {
	cfg := aws.Config{Region: os.Getenv("AWS_REGION")}
	if c.StaticCredentials {
		id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
		if id == "" || secret == "" {
			return nil, errors.New("static AWS credentials need AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
		}
		cfg.Credentials = credentials.NewStaticCredentialsProvider(id, secret, os.Getenv("AWS_SESSION_TOKEN"))
	} else {
		// The region goes in here too, as a web identity is exchanged at a regional endpoint.
		var err error
		if cfg, err = sdkconfig.LoadDefaultConfig(ctx, sdkconfig.WithRegion(c.Region), sdkconfig.WithDefaultRegion(commercialRegion)); err != nil {
			return nil, err
		}
	}
	cfg.Region = cmp.Or(c.Region, cfg.Region, commercialRegion)
	// The SDK's own sources, such as a profile, may have named it.
	if err := checkRegion(cfg.Region); err != nil {
		return nil, err
	}
	if c.Endpoint != "" {
		cfg.BaseEndpoint = &c.Endpoint
	}
	return accounts.NewOrganizations(cfg, rand.Float64), nil
}

func (c azureConfig) credential() (azcore.TokenCredential, error) {
	if !c.StaticCredentials {
		return azidentity.NewDefaultAzureCredential(nil)
	}
	token := os.Getenv("AZURE_ACCESS_TOKEN")
	if token == "" {
		return nil, errors.New("static Azure credentials need AZURE_ACCESS_TOKEN")
	}
	return staticToken(token), nil
}

type staticToken string

func (t staticToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: string(t), ExpiresOn: time.Now().Add(time.Hour)}, nil
}
