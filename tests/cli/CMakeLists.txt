warpfit_test(cli USES warpfit_cli)
