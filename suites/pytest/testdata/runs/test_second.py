import jubilant


def test_one_run_fails(request):
    with jubilant.temp_model():
        assert "run2" not in request.node.name
