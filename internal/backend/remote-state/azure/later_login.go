package azure

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/go-autorest/autorest"
	"github.com/Azure/go-autorest/autorest/azure"
	"github.com/hashicorp/go-azure-helpers/authentication"
	"github.com/manicminer/hamilton/auth"
	"github.com/manicminer/hamilton/environments"
	"golang.org/x/oauth2"
)

type login struct {
	arguments
	env *azure.Environment
}

func (l login) resourceManager() environments.Api {
	return environments.Api{Endpoint: environments.ApiEndpoint(strings.TrimSuffix(l.env.ResourceManagerEndpoint, "/"))}
}

// authorizer takes the first way to log in that is configured, in stock's order.
func (l login) authorizer(ctx context.Context, api environments.Api) (autorest.Authorizer, error) {
	id, err := l.identity()
	if err != nil {
		return nil, err
	}
	cloud := environments.Environment{AzureADEndpoint: environments.AzureADEndpoint(strings.TrimSuffix(l.env.ActiveDirectoryEndpoint, "/"))}
	federated := func(assertion string) auth.Authorizer {
		config := auth.ClientCredentialsConfig{
			Environment: cloud, TenantID: id.tenant, ClientID: id.client, FederatedAssertion: assertion, Scopes: []string{api.DefaultScope()}, TokenVersion: auth.TokenVersion2,
		}
		return config.TokenSource(ctx, auth.ClientCredentialsAssertionType)
	}
	requestURL, requestToken := l.text("oidc_request_url"), l.text("oidc_request_token")
	requests := l.usesOIDC() && requestURL != "" && requestToken != ""

	var source auth.Authorizer
	switch certificate, path := l.text("client_certificate"), l.text("client_certificate_path"); {
	case certificate != "" || path != "":
		var pfx []byte
		if pfx, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(certificate), "")); err != nil {
			return nil, errors.New("client_certificate is not in base64")
		}
		source, err = auth.NewClientCertificateAuthorizer(ctx, cloud, api, auth.TokenVersion2, id.tenant, nil, id.client, pfx, path, l.text("client_certificate_password"))
	case id.secret != "":
		source, err = auth.NewClientSecretAuthorizer(ctx, cloud, api, auth.TokenVersion2, id.tenant, nil, id.client, id.secret)
	case id.token != "":
		source = federated(id.token)
	case requests && l.text("ado_pipeline_service_connection_id") != "":
		source = auth.NewCachedAuthorizer(pipeline{requestURL, requestToken, l.text("ado_pipeline_service_connection_id"), federated})
	case requests:
		source, err = auth.NewGitHubOIDCAuthorizer(ctx, cloud, api, id.tenant, nil, id.client, requestURL, requestToken)
	default:
		return l.ofMachine(ctx, id, api)
	}
	if err == nil && (id.tenant == "" || id.client == "") {
		err = errors.New("a login by certificate, secret or OIDC needs tenant_id and client_id")
	}
	return bearer{source}, err
}

// ofMachine logs in with a managed identity, or as the Azure CLI has.
func (l login) ofMachine(ctx context.Context, id identity, api environments.Api) (autorest.Authorizer, error) {
	if !l.flag("use_msi") && !l.flag("use_cli") {
		return nil, errors.New("no way to log in is configured, and use_cli is false")
	}
	builder := l.builder()
	builder.ClientID, builder.TenantID, builder.MsiEndpoint, builder.SupportsManagedServiceIdentity = id.client, id.tenant, l.text("msi_endpoint"), l.flag("use_msi")
	config, err := builder.Build()
	if err != nil {
		return nil, fmt.Errorf("logging in: %w", err)
	}
	oauth, err := config.BuildOAuthConfig(l.env.ActiveDirectoryEndpoint)
	if err != nil {
		return nil, err
	}
	return config.GetMSALToken(ctx, api, buildSender(), oauth, api.Resource())
}

func (l login) builder() authentication.Builder {
	return authentication.Builder{
		SubscriptionID: l.text("subscription_id"), Environment: l.text("environment"), MetadataHost: l.text("metadata_host"),
		SupportsAzureCliToken: l.flag("use_cli"), UseMicrosoftGraph: true,
	}
}

// subscription is by default that of the Azure CLI.
func (l login) subscription() (string, error) {
	if given := l.text("subscription_id"); given != "" {
		return given, nil
	}
	config, err := l.builder().Build()
	if err != nil {
		return "", fmt.Errorf("subscription_id is needed to look up the access key or the blob endpoint, and the Azure CLI gives none: %w", err)
	}
	return config.SubscriptionID, nil
}

// pipeline asks Azure DevOps for the assertion, anew for each token.
type pipeline struct {
	url, token, connection string
	exchange               func(assertion string) auth.Authorizer
}

func (p pipeline) Token() (*oauth2.Token, error) {
	request, err := http.NewRequest(http.MethodPost, p.url, nil)
	if err != nil {
		return nil, fmt.Errorf("oidc_request_url: %w", err)
	}
	query := request.URL.Query()
	query.Set("api-version", "7.1")
	query.Set("serviceConnectionId", p.connection)
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+p.token)
	request.Header.Set("Content-Type", "application/json")
	var reply struct{ OIDCToken string }
	if err := fetchJSON(request, &reply); err != nil {
		return nil, fmt.Errorf("asking Azure DevOps for an OIDC token: %w", err)
	}
	if reply.OIDCToken == "" {
		return nil, errors.New("the reply of Azure DevOps has no OIDC token")
	}
	return p.exchange(reply.OIDCToken).Token()
}

func (pipeline) AuxiliaryTokens() ([]*oauth2.Token, error) { return nil, nil }

// bearer puts a token on each request.
type bearer struct{ auth.Authorizer }

func (b bearer) WithAuthorization() autorest.PrepareDecorator {
	return func(next autorest.Preparer) autorest.Preparer {
		return autorest.PreparerFunc(func(request *http.Request) (*http.Request, error) {
			token, err := b.Token()
			if err != nil {
				return request, err
			}
			return autorest.DecoratePreparer(next, autorest.WithBearerAuthorization(token.AccessToken)).Prepare(request)
		})
	}
}
