//! Sessions that come and go on several threads at once.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use cugraft::{Backend, Scene, Session};

use crate::{
    register,
    support::{Suite, after, options},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): sessions_open_and_close_beside_a_running_one);
}

/// Without validation, which cannot do this: see `Instance::new`.
fn sessions_open_and_close_beside_a_running_one(backend: Backend) {
    let options = options(backend).validate(false).resolution(64, 36);
    let mut scene = Scene::load("wave").unwrap();
    scene.set("n", "16").unwrap();
    let picture = || after(20, &scene, &options, Session::capture);
    let (alone, is_done) = (picture(), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut session = Session::new(&scene, &options).unwrap();
            while !is_done.load(Ordering::Relaxed) {
                session.step().unwrap();
            }
            session.close().unwrap();
        });
        let others = [(); 6].map(|()| scope.spawn(|| (0..3).all(|_| picture() == alone)));
        let results = others.map(|other| other.join().ok());
        is_done.store(true, Ordering::Relaxed);
        assert_eq!(results, [Some(true); 6]);
    });
}
