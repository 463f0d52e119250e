//! A small program that uses the engine with its own assets: `cargo run --example site -- DIR
//! TITLE`.
//!
//! Run it, edit `DIR/site.yaml`, and run it with another title. The edit stays and reaches
//! `index.html`, and the site keeps its ID.

use asset_graph::{
    Access, Asset, Error, Files, Graph, Kind, Request, Result, Store, Values, register,
};
use std::{
    fs,
    hash::{BuildHasher, RandomState},
    path::Path,
};

/// The example program's input, from which its assets are configured.
struct Site {
    title: String,
}

/// A random ID, which is generated once and then kept in the secrets file.
#[derive(Hash)]
struct SiteId;

impl Asset for SiteId {
    type Plan = Site;
    type Output = u64;
    type Parents = ();
    const KIND: Kind<u64> = Kind::IDENTITY;

    fn name(&self) -> String {
        "site-id".into()
    }

    fn parents(&self, _: &Site) {}

    fn generate(&self, (): ()) -> Result<u64> {
        Ok(RandomState::new().hash_one(()))
    }
}

/// The file `site.yaml`, which the user may edit.
#[derive(Hash)]
struct Settings {
    title: String,
}

impl Asset for Settings {
    type Plan = Site;
    type Output = Files;
    type Parents = ();

    fn name(&self) -> String {
        "settings".into()
    }

    fn parents(&self, _: &Site) {}

    fn generate(&self, (): ()) -> Result<Files> {
        let settings = serde_json::json!({"title": self.title, "theme": "light"});
        Ok(Files::new().with(
            "site.yaml",
            yaml::to_string(&settings).map_err(Error::failed)?,
        ))
    }
}

/// The file `index.html`, which shows the settings with the user's edits.
#[derive(Hash)]
struct Page;

impl Asset for Page {
    type Plan = Site;
    type Output = Files;
    type Parents = (Settings, SiteId);

    fn name(&self) -> String {
        "page".into()
    }

    fn parents(&self, site: &Site) -> Self::Parents {
        (
            Settings {
                title: site.title.clone(),
            },
            SiteId,
        )
    }

    fn generate(&self, (settings, id): Values<'_, Self>) -> Result<Files> {
        let text = String::from_utf8_lossy(settings.get("site.yaml").unwrap_or_default());
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        Ok(Files::new().with(
            "index.html",
            format!("<pre id=\"site-{id}\">\n{text}</pre>\n"),
        ))
    }
}

register!("site", |_site: Site| [Page]);

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [dir, title] = &arguments[..] else {
        return Err("usage: site DIR TITLE".into());
    };
    fs::create_dir_all(dir)?;
    let store = Store::open(Path::new(dir), None, Access::Write)?;
    let graph = Graph::plan(
        &Site {
            title: title.clone(),
        },
        &["site"],
    )?;
    let outcome = store.run(&graph, &Request::default(), &|_| ())?;
    store.commit(&outcome)?;
    for file in &outcome.files {
        println!("{}: {:?}", file.path, file.action());
    }
    Ok(())
}
