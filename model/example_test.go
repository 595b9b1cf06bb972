package model_test

import (
	"fmt"
	"log"

	"github.com/squall/squall/model"
)

func ExampleParseCommand() {
	commands, err := model.ParseCommand([]string{"add-unit", "web", "-n2"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(commands[0].Target, commands[0].ScaleAfter(3))
	// Output: web 5
}
