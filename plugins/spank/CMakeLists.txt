rocs_plugin(spank_rocs spank)
