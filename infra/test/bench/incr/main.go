// The incr program is the baseline for visits: a bare server that does one INCR.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/redis/go-redis/v9"
)

func main() {
	listen, redisAddress := os.Args[1], os.Args[2]
	client := redis.NewClient(&redis.Options{Addr: redisAddress, PoolSize: 64})
	log.Fatal(http.ListenAndServe(listen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		total, err := client.Incr(r.Context(), "incr:"+r.URL.Query().Get("key")).Result()
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, `{"total":%d}`, total)
	})))
}
