//! Web vitals, from the timings that a document keeps of itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::page::Tab;
use crate::text::{Render, Text};
use crate::tools::{Call, NoArguments};

/// In milliseconds, but for `cls`. Null where the browser does not measure it, or it has not happened.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Vitals {
    ttfb: Option<f64>,
    fcp: Option<f64>,
    lcp: Option<f64>,
    load: Option<f64>,
    /// The slowest interaction that the browser kept: the first, and any over 104 ms.
    inp: Option<f64>,
    cls: Option<f64>,
    /// The time and score of each layout shift.
    #[serde(skip_serializing)]
    #[schemars(skip)]
    shifts: Option<Vec<(f64, f64)>>,
}

impl Render for Vitals {
    fn render(&self, text: &mut Text) {
        let times = [("TTFB", self.ttfb), ("FCP", self.fcp), ("LCP", self.lcp), ("load", self.load), ("INP", self.inp)];
        let times = times.map(|(name, ms)| ms.map_or(format!("{name} none yet"), |ms| format!("{name} {ms:.0} ms")));
        let cls = self.cls.map_or("is measured only by Chromium".into(), |cls| format!("{cls:.3}"));
        text.say(format!("{}, CLS {cls}", times.join(", ")));
    }
}

pub async fn vitals(_: Call, tab: Tab, _: NoArguments) -> Result<Vitals> {
    let (_, vitals): (_, Vitals) = tab.read(&tab.context, "vitals", ()).await?;
    Ok(Vitals { cls: vitals.shifts.as_deref().map(worst_burst), ..vitals })
}

/// The largest sum of shifts that are under a second apart and within five seconds.
fn worst_burst(shifts: &[(f64, f64)]) -> f64 {
    let (mut worst, mut sum, mut first, mut last) = (0.0, 0.0, f64::MIN, f64::MIN);
    for &(time, score) in shifts {
        if time - last >= 1000.0 || time - first >= 5000.0 {
            (sum, first) = (0.0, time);
        }
        (sum, last) = (sum + score, time);
        worst = sum.max(worst);
    }
    worst
}

#[cfg(test)]
mod tests {
    #[test]
    fn layout_shifts_add_up_only_within_a_burst() {
        assert_eq!(super::worst_burst(&[(0.0, 0.25), (900.0, 0.25), (2000.0, 0.375)]), 0.5);
        let steady: Vec<_> = (0..20).map(|step| (f64::from(step) * 500.0, 1.0)).collect();
        assert_eq!(super::worst_burst(&steady), 10.0);
    }
}
