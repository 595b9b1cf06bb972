operator_project
cd my-operator
