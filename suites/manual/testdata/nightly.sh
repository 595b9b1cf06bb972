# What make fuzz would leave.
squall bugs pvc-lookup-ignores-id --out .fuzz/findings/FuzzScenarios
