"""fsbench"""
