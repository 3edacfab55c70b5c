"""Saving, reloading and downloading from `file://`, in Firefox and in WebKit. Playwright drives neither."""

import os
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import calibrant


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]} on PATH")
    return found


def firefox(home):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(home))
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


def webkit(home):
    driver_program = program("WebKitWebDriver")
    with subprocess.Popen([program("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as screen:
        try:
            display = {"DISPLAY": f":{screen.stdout.readline().strip()}", "HOME": str(home)}
            service = webdriver.WebKitGTKService(driver_program, env=os.environ | display)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver
        finally:
            screen.terminate()


@pytest.fixture(params=[firefox, webkit], ids=lambda start: start.__name__)
def driver(request, tmp_path):
    (tmp_path / "home").mkdir()
    yield from request.param(tmp_path / "home")


def press(driver, *keys):
    webdriver.ActionChains(driver).send_keys(*keys).perform()


def test_from_packet_to_import_with_a_reload(assigned, driver, tmp_path):
    calibrant.write_packets(assigned.study, form="html")
    driver.get(assigned.packet("ana", "batch-1", "html").as_uri())
    driver.find_element(By.CSS_SELECTOR, "#help button").click()
    press(driver, "30", Keys.ENTER, "n", "maybe ")
    webdriver.ActionChains(driver).double_click(driver.find_elements(By.CLASS_NAME, "anchor")[2]).perform()
    press(driver, "3, exact", Keys.ESCAPE)
    driver.refresh()
    assert driver.find_element(By.ID, "done").text == "1 of 36 finished"
    assert driver.find_element(By.ID, "notes").get_property("value") == "maybe 3, exact"
    driver.find_element(By.ID, "download").click()
    [file] = WebDriverWait(driver, 30).until(
        lambda _: [
            f for f in (tmp_path / "home").rglob("ana-batch-1-*.json") if f.read_bytes().endswith(b"]\n")
        ]
    )
    calibrant.import_codes(assigned.study, file)
    first, second = (item.unit_id for item in assigned.items("ana")[:2])
    assert {slot[1::2]: (code.code, code.note) for slot, code in assigned.open().standing.items()} == {
        (first, "warmth"): (3, ""),
        (first, "scorn"): (0, ""),
        (second, "warmth"): (2, "maybe 3, exact"),
    }
    driver.get(assigned.packet("ben", "batch-1", "html").as_uri())
    assert driver.find_element(By.ID, "done").text == "0 of 36 finished"
