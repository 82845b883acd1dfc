package oss

import (
	"cmp"
	"net/url"
	"os"

	"golang.org/x/net/http/httpproxy"

	"github.com/hashicorp/terraform/internal/legacy/helper/schema"
)

// withLaterArguments gives the backend the arguments and variables of Terraform 1.15.
func (b *Backend) withLaterArguments() *Backend {
	b.Schema["tablestore_instance_name"] = &schema.Schema{Type: schema.TypeString, Optional: true}
	for name, variables := range map[string][]string{
		"access_key":               {"ALICLOUD_ACCESS_KEY", "ALIBABA_CLOUD_ACCESS_KEY_ID", "ALICLOUD_ACCESS_KEY_ID"},
		"secret_key":               {"ALICLOUD_SECRET_KEY", "ALIBABA_CLOUD_ACCESS_KEY_SECRET", "ALICLOUD_ACCESS_KEY_SECRET"},
		"security_token":           {"ALICLOUD_SECURITY_TOKEN", "ALIBABA_CLOUD_SECURITY_TOKEN"},
		"region":                   {"ALICLOUD_REGION", "ALIBABA_CLOUD_REGION", "ALICLOUD_DEFAULT_REGION"},
		"assume_role_role_arn":     {"ALICLOUD_ASSUME_ROLE_ARN", "ALIBABA_CLOUD_ROLE_ARN"},
		"assume_role_session_name": {"ALICLOUD_ASSUME_ROLE_SESSION_NAME", "ALIBABA_CLOUD_ROLE_SESSION_NAME"},
		"ecs_role_name":            {"ALICLOUD_ECS_ROLE_NAME", "ALIBABA_CLOUD_ECS_METADATA"},
		"sts_endpoint":             {"ALICLOUD_STS_ENDPOINT", "ALIBABA_CLOUD_STS_ENDPOINT"},
		"endpoint":                 {"ALICLOUD_OSS_ENDPOINT", "ALIBABA_CLOUD_OSS_ENDPOINT", "OSS_ENDPOINT"},
		"tablestore_endpoint":      {"ALICLOUD_TABLESTORE_ENDPOINT", "ALIBABA_CLOUD_TABLESTORE_ENDPOINT"},
		"shared_credentials_file":  {"ALICLOUD_SHARED_CREDENTIALS_FILE", "ALIBABA_CLOUD_CREDENTIALS_FILE"},
		"profile":                  {"ALICLOUD_PROFILE", "ALIBABA_CLOUD_PROFILE"},
	} {
		b.Schema[name].DefaultFunc = schema.MultiEnvDefaultFunc(variables, "")
	}
	role := b.Schema["assume_role"].Elem.(*schema.Resource).Schema
	role["role_arn"].DefaultFunc, role["session_name"].DefaultFunc = b.Schema["assume_role_role_arn"].DefaultFunc, b.Schema["assume_role_session_name"].DefaultFunc
	return b
}

func tablestoreInstance(d *schema.ResourceData, firstLabel string) string {
	return cmp.Or(d.Get("tablestore_instance_name").(string), firstLabel)
}

// proxyFor returns nil where there is no proxy, or NO_PROXY exempts the endpoint.
func proxyFor(endpoint string) *url.URL {
	proxy := getHttpProxyUrl()
	target, err := url.Parse(endpoint)
	if proxy == nil || err != nil {
		return proxy
	}
	config := httpproxy.Config{HTTPProxy: proxy.String(), HTTPSProxy: proxy.String(), NoProxy: cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))}
	chosen, _ := config.ProxyFunc()(target) // it fails only for a CGI program
	return chosen
}
