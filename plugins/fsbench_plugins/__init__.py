"""The plugins that come with fsbench. They use its public API only, as anyone's would."""
