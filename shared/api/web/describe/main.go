// Describe prints the OpenAPI description, from which the explorer's types are generated.
package main

import (
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"etlog/shared/api"
)

func main() {
	reply := httptest.NewRecorder()
	api.New(nil, api.Options{Keyless: true}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://localhost/openapi.json", nil))
	if _, err := reply.Body.WriteTo(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
