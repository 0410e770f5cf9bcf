package main

import (
	"github.com/s3scan/s3scan/fakes3"
	"github.com/s3scan/s3scan/lister/azure"
	"github.com/s3scan/s3scan/lister/driver"
)

// demoAzure points every Azure address at the demo's account, which the demo's client reaches in
// process, and leaves the user's credentials out.
func demoAzure(set driver.Set) {
	demo := azure.New(azure.Options{Access: driver.Access{Endpoint: "http://127.0.0.1/" + fakes3.AzureAccount}, SAS: "sig=demo-signature"})
	for scheme, d := range set {
		if _, ok := d.(*azure.Driver); ok {
			set[scheme] = demo
		}
	}
}
