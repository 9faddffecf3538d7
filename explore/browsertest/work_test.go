package browsertest

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
)

func (p *page) draw(x float64) {
	p.Helper()
	p.click("#new")
	p.drag("rectangle", roi.Point{x, 26}, roi.Point{x + 6, 29})
}

func (p *page) press(key string, modifiers ...kb.Modifier) {
	p.Helper()
	p.do(chromedp.KeyEvent(key, chromedp.KeyModifiers(modifiers...)))
}

// typeName leaves the name's box as it is after the last letter.
func (p *page) typeName(name string) {
	p.Helper()
	value[bool](p, `(document.getElementById("name").select(), document.getElementById("name").focus(), true)`)
	p.press(name)
}

func TestTwoTabsAndTheCommand(t *testing.T) {
	m, _ := phantom(t, 0)
	a := open(t, m, nil)
	a.draw(5)
	a.choose("name", "wall")
	a.choose("top-p", 0.5)
	b := a.secondTab()
	b.draw(30)
	a.front().await("#regions", "region 2")
	a.await("#history", `Undo takes back tuning "wall"`)
	a.click("#undo")
	a.wantSaved("region 2", "wall")

	// Tab B stops following the file, as if the next steps came between two of its looks.
	b.front().click("#regions li:first-child button")
	value[bool](b, `(window.prompt = fetch, window.fetch = (url, init) => url.startsWith("state") && !window.asked ? Promise.reject(new Error()) : (window.asked = true, prompt(url, init)), true)`)
	a.front().click("#regions li:first-child button")
	a.choose("name", "lumen")
	a.draw(45)
	b.front().refused("delete", "changed elsewhere")
	b.wantSaved("lumen", "region 1", "wall")
	if name := value[string](b, `document.getElementById("name").value`); name != "lumen" {
		t.Errorf("tab B has %q in hand", name)
	}

	testkit.Must(somrpm.Update(t.Context(), a.path, func(m *somrpm.SOMRPMModel) error { return m.DeleteROI("region 1") }))
	testkit.Must(somrpm.Update(t.Context(), a.path, func(m *somrpm.SOMRPMModel) error {
		_, err := m.SelectROI("region 1", roi.Options{}, roi.Circle{X: 9, Y: 9, R: 2})
		return err
	}))
	a.front().refused("undo", "cannot undo drawing")
	a.click("#undo")
	a.wantSaved("region 1", "region 2", "wall")
}

func TestKeysLoseNothing(t *testing.T) {
	m, made := phantom(t, 0)
	p := open(t, m, made.Cube)
	p.draw(5)
	p.click("#compare")
	p.press("z", kb.ModifierCtrl)
	p.click("#close")
	p.click("[data-tool=polygon]")
	p.do(p.mouse(pressed, roi.Point{9, 9}, chromedp.ButtonLeft, chromedp.ClickCount(1)), p.mouse(released, roi.Point{9, 9}, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	p.press("z", kb.ModifierCtrl)
	value[bool](p, `document.dispatchEvent(new KeyboardEvent("keydown", {key: "z", ctrlKey: true, repeat: true}))`)
	p.do()
	p.wantSaved("region 1")

	p.press("z", kb.ModifierCtrl)
	p.await("#history", `Undid drawing "region 1"`)
	p.wantSaved()
	p.press("Z", kb.ModifierCtrl, kb.ModifierShift)
	p.wantSaved("region 1")

	p.typeName("no")
	p.press(kb.Escape)
	p.typeName("typed")
	p.do(chromedp.Reload())
	p.await("#regions", "typed")
	p.typeName("again")
	value[bool](p, `(document.getElementById("refit").click(), true)`) // with no click, the box keeps the focus
	p.await("#model", "refit1")
	p.do()
	p.wantSaved("again")
}

func TestTuningOutlastsAnotherType(t *testing.T) {
	m, _ := phantom(t, 0)
	p := open(t, m, nil)
	p.draw(5)
	p.choose("top-p", 0.6)
	p.choose("threshold", 0.05)
	p.choose("type", "selection")
	p.draw(30)
	p.do(chromedp.Reload())
	p.click("#regions li:first-child button")
	p.choose("type", "similar")
	p.want("region 1", somrpm.View{}, roi.Options{TopP: 0.6, DistThreshold: 0.05}, roi.Rectangle{X0: 5, Y0: 26, X1: 11, Y1: 29})
}

func TestThePageFollowsANewModel(t *testing.T) {
	m, made := phantom(t, 0)
	p := open(t, m, made.Cube)
	p.draw(5)
	testkit.Check(fit(t, made.Cube, som.Options{Size: 4, Epochs: 1}).Save(p.path))
	p.await("#summary", "4×4")
	p.await("#message", "replaced")
	if address := value[string](p, "location.href"); strings.Contains(address, "sesame") || p.text("#regions") != "" {
		t.Errorf("at %s, the regions are %q", address, p.text("#regions"))
	}
}

func TestOwnEditsAreNotRefusedWhileTheStateIsLate(t *testing.T) {
	m, _ := phantom(t, 0)
	p := open(t, m, nil)
	p.draw(5)
	value[bool](p, `(() => {
		const [prompt, invert, topP] = [fetch, document.getElementById("invert"), document.getElementById("top-p")];
		let isSecondDue = true;
		fetch = async (url, init) => {
			if (url.startsWith("state") && isSecondDue) { // the first edit has been answered
				isSecondDue = false;
				await new Promise((go) => setTimeout(go));
				topP.value = 0.5;
				for (const kind of ["input", "change"]) topP.dispatchEvent(new Event(kind));
			}
			return prompt(url, init);
		};
		invert.click();
		return true;
	})()`)
	p.await("#top-p-value", "0.5")
	p.do()
	p.want("region 1", somrpm.View{}, roi.Options{Invert: true, TopP: 0.5}, roi.Rectangle{X0: 5, Y0: 26, X1: 11, Y1: 29})

	p.typeName("wall")
	p.press(kb.Enter)
	p.await("#regions", "wall")
	p.press("z", kb.ModifierCtrl)
	p.await("#history", "Undid")
	p.wantSaved("region 1")
}
