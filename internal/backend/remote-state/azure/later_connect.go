package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	armStorage "github.com/Azure/azure-sdk-for-go/services/storage/mgmt/2021-01-01/storage"
	"github.com/Azure/go-autorest/autorest"
	"github.com/Azure/go-autorest/autorest/azure"
	"github.com/hashicorp/go-azure-helpers/authentication"
	"github.com/manicminer/hamilton/environments"
)

// connect stands in for buildArmClient. It calls Resource Manager only to look up the access
// key or the blob endpoint, and only then needs a subscription.
func connect(ctx context.Context, args arguments) (*ArmClient, error) {
	env, err := findEnvironment(ctx, args.text("metadata_host"), args.text("environment"))
	if err != nil {
		return nil, err
	}
	client := &ArmClient{environment: *env, resourceGroupName: args.text("resource_group_name"), storageAccountName: args.text("storage_account_name")}
	login := login{args, env}
	looksUpKey := false
	switch client.accessKey = args.text("access_key"); {
	case client.accessKey != "":
	case args.text("sas_token") != "":
		client.sasToken = args.text("sas_token")
	case args.flag("use_azuread_auth"):
		storage, err := login.authorizer(ctx, environments.Api{Endpoint: environments.StoragePublicEndpoint})
		if err != nil {
			return nil, err
		}
		client.azureAdStorageAuth = &storage
	default:
		looksUpKey = true
	}
	if !looksUpKey && !args.flag("lookup_blob_endpoint") {
		return client, nil
	}

	if client.resourceGroupName == "" {
		return nil, errors.New("resource_group_name is needed to look up the access key or the blob endpoint; without lookup_blob_endpoint, one of access_key, sas_token and use_azuread_auth will do instead")
	}
	subscription, err := login.subscription()
	if err != nil {
		return nil, err
	}
	manager, err := login.authorizer(ctx, login.resourceManager())
	if err != nil {
		return nil, err
	}
	accounts := armStorage.NewAccountsClientWithBaseURI(env.ResourceManagerEndpoint, subscription)
	client.configureClient(&accounts.Client, manager)
	client.storageAccountsClient = &accounts
	// Whoever may list the keys need not be allowed to read the account.
	if client.blobHost, err = client.lookUpBlobHost(ctx); err != nil && args.flag("lookup_blob_endpoint") {
		return nil, err
	}
	return client, nil
}

// findEnvironment asks the metadata host, if there is one. An environment with a name
// of its own is looked up in the list that older hosts give.
func findEnvironment(ctx context.Context, host, name string) (*azure.Environment, error) {
	env, err := authentication.AzureEnvironmentByNameFromEndpoint(ctx, host, name)
	if _, unknown := environments.EnvironmentFromString(name); err != nil || unknown != nil || host == "" {
		return env, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/metadata/endpoints?api-version=2022-09-01", nil)
	var found authentication.Environment
	if err == nil {
		err = fetchJSON(request, &found)
	}
	if err != nil {
		return nil, fmt.Errorf("asking metadata_host: %w", err)
	}
	env.ActiveDirectoryEndpoint, env.ResourceManagerEndpoint, env.StorageEndpointSuffix = found.Authentication.LoginEndpoint, found.ResourceManager, found.Suffixes.Storage
	return env, nil
}

func fetchJSON[T any](request *http.Request, reply *T) error {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // it has been read
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", request.URL.Host, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

func (c *ArmClient) lookUpBlobHost(ctx context.Context) (string, error) {
	account, err := c.storageAccountsClient.GetProperties(ctx, c.resourceGroupName, c.storageAccountName, "")
	if err != nil {
		return "", fmt.Errorf("looking up the blob endpoint of %q: %w", c.storageAccountName, err)
	}
	if account.AccountProperties == nil || account.PrimaryEndpoints == nil || account.PrimaryEndpoints.Blob == nil {
		return "", fmt.Errorf("the storage account %q has no blob endpoint", c.storageAccountName)
	}
	endpoint, err := url.Parse(*account.PrimaryEndpoints.Blob)
	if err != nil {
		return "", err
	}
	return endpoint.Host, nil
}

// toBlobHost sends to the endpoint that was looked up, if any. The library knows only the
// usual name, and no signature covers the host.
func (c *ArmClient) toBlobHost(sender autorest.Sender) autorest.Sender {
	host := c.blobHost
	return autorest.SenderFunc(func(request *http.Request) (*http.Response, error) {
		if host != "" {
			request.URL.Host, request.Host = host, host
		}
		return sender.Do(request)
	})
}
