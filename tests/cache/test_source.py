import importlib

from fsbench.cache import source


def test_a_compiled_package_from_a_path_changes_with_its_files_and_not_its_environment(tmp_path, monkeypatch):
    def release(name, library, script):
        site = tmp_path / name / "site-packages"
        files = {
            "speedy/__init__.py": "",
            "speedy/kernel.so": "",
            "speedy-1.0.dist-info/METADATA": "Name: speedy\nVersion: 1.0\n",
            "speedy-1.0.dist-info/direct_url.json": "{}",
            "speedy-1.0.dist-info/RECORD": f"speedy/kernel.so,sha256={library},0\n../bin/go,sha256={script},9",
        }
        for path, text in files.items():
            (site / path).parent.mkdir(parents=True, exist_ok=True)
            (site / path).write_text(text)
        monkeypatch.syspath_prepend(site)
        importlib.invalidate_caches()
        return source.release_of("speedy")

    assert release("first", "a", "x") == release("elsewhere", "a", "y") != release("rebuilt", "b", "x")
